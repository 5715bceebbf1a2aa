//! The chart of the docs: a bar for each target against a peer, on a logarithmic scale.

use crate::figure::Figure;
use crate::report::digits;

const WIDTH: usize = 860;
const LINE: usize = 36;
const TOP: usize = 56;

const STYLE: &str = "text{font:13px system-ui,sans-serif;fill:#1f2328}.small{font-size:11px;fill:#59636e}\
    .paper{fill:#fff}.grid{stroke:#d1d9e0}.goal{stroke:#1f2328;stroke-width:2}\
    .met{fill:#2f81f7}.missed{fill:#e08a1e}\
    @media(prefers-color-scheme:dark){text{fill:#f0f6fc}.small{fill:#9198a1}\
    .paper{fill:#0d1117}.grid{stroke:#3d444d}.goal{stroke:#f0f6fc}}";

fn x(ratio: f64) -> f64 {
    (550.0 + 85.0 * ratio.clamp(0.1, 1000.0).log10()).round()
}

pub fn draw<'a>(figures: impl Iterator<Item = &'a Figure>) -> String {
    let (mut bars, mut y) = (String::new(), TOP);
    for figure in figures {
        for target in &figure.targets {
            let Some(peer) = target.against.as_deref().filter(|&peer| peer != "floor") else { continue };
            let (left, right) = (x(target.found.min(1.0)), x(target.found.max(1.0)));
            let (goal, class) = (x(target.wanted), if target.met { "met" } else { "missed" });
            let (work, side, ratio) = (&figure.work, &target.side, digits(target.found));
            let (width, label) = (right - left, right.max(goal) + 6.0);
            bars += &format!(
                r#"<g transform="translate(0 {y})"><text x="12" y="14">{work}</text>
<text class="small" x="12" y="28">{side} against {peer}</text>
<rect class="{class}" x="{left}" y="9" width="{width}" height="16"/>
<path class="goal" d="M{goal} 5v24"/><text x="{label}" y="22">{ratio}x</text></g>
"#
            );
            y += LINE;
        }
    }
    let grid = [0.1, 1.0, 10.0, 100.0, 1000.0].map(|ratio| {
        let (x, label) = (x(ratio), TOP - 8);
        format!(
            r#"<path class="grid" d="M{x} {TOP}V{y}"/>
<text class="small" x="{x}" y="{label}" text-anchor="middle">{ratio}x</text>
"#
        )
    });
    let (grid, height) = (grid.concat(), y + 12);
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}" role="img">
<title>How many times better wakehost is than each peer</title>
<style>{STYLE}</style>
<rect class="paper" width="{WIDTH}" height="{height}"/>
<text x="12" y="22">Times better than the peer. Left of 1x, the peer wins. A tick is the target, and an orange bar misses it.</text>
{grid}{bars}</svg>
"#
    )
}
