//! Weighs a schema's patterns. A match cannot be interrupted, so its text is bounded beforehand.

use crate::contract::error::grouped;

/// How often a pattern with look-around or back-references may backtrack in one match.
pub(super) const BACKTRACKS: usize = 10_000;
/// The atoms of all of a schema's patterns, with counted repeats written out. Compiling costs by the atom.
const ATOMS: usize = 20_000;
/// Steps of one match: at worst, atoms times bytes.
const STEPS: usize = 1 << 27;

#[derive(Default)]
pub(super) struct Patterns {
    atoms: usize,
    longest_text: Option<usize>,
}

impl Patterns {
    /// Adds patterns that are all run on the same text.
    pub(super) fn add<'a>(&mut self, patterns: impl IntoIterator<Item = &'a String>) {
        let (mut atoms, mut backtracks) = (1usize, false);
        for pattern in patterns {
            atoms = atoms.saturating_add(weigh(pattern));
            backtracks |= !is_regular(pattern);
        }
        let longest = if backtracks { (STEPS / atoms).isqrt() / 2 } else { STEPS / atoms };
        self.longest_text = Some(self.longest_text.map_or(longest, |known| known.min(longest)));
        self.atoms = self.atoms.saturating_add(atoms);
    }

    /// The longest text that all of them can be run on, in bytes.
    pub(super) fn longest_text(&self) -> Result<usize, String> {
        if self.atoms > ATOMS {
            let limit = grouped(ATOMS);
            return Err(format!(
                "its patterns repeat to more than {limit} characters: bound a length with `maxLength`"
            ));
        }
        Ok(self.longest_text.unwrap_or(usize::MAX))
    }
}

/// Whether the pattern is plainly one that matches in linear time.
fn is_regular(pattern: &str) -> bool {
    let after = |mark| pattern.split(mark).skip(1);
    after("(?").all(|rest| rest.starts_with(':'))
        && !after("\\").any(|rest| rest.starts_with(|c| matches!(c, '1'..='9' | 'k' | 'g' | 'b' | 'B')))
}

/// An upper estimate of a pattern's atoms, with counted repeats written out.
fn weigh(pattern: &str) -> usize {
    let mut outer = Vec::new();
    let (mut sum, mut last, mut in_class) = (0usize, 0usize, false);
    let mut rest = pattern.chars();
    while let Some(c) = rest.next() {
        // A Unicode property compiles to hundreds of ranges.
        let own =
            if c == '\\' && matches!(rest.next(), Some('p' | 'P')) { 50 } else { usize::from(!in_class) };
        match c {
            _ if in_class => {
                in_class = c != ']';
                (sum, last) = (sum.saturating_add(own), last.saturating_add(own));
            }
            '(' => outer.push(std::mem::take(&mut sum)),
            ')' => (last, sum) = (sum, sum.saturating_add(outer.pop().unwrap_or(0))),
            '{' if let Some((counts, after)) = rest.as_str().split_once('}')
                && counts.bytes().all(|b| b.is_ascii_alphanumeric() || b",=_ ".contains(&b)) =>
            {
                let times = counts.split(',').filter_map(|count| count.trim().parse().ok()).max();
                let repeated = last.saturating_mul(times.unwrap_or(1).max(1));
                (sum, last) = (sum.saturating_add(repeated - last), repeated);
                rest = after.chars();
            }
            '?' | '*' | '+' => {}
            _ => (sum, last, in_class) = (sum.saturating_add(own), own, c == '['),
        }
    }
    outer.into_iter().fold(sum, usize::saturating_add)
}
