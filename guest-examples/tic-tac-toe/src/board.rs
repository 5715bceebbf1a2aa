//! The rules of tic-tac-toe. Cells are numbered 1 to 9, in reading order.

use std::fmt;

use serde::{Deserialize, Serialize};

const LINES: [[usize; 3]; 8] =
    [[1, 2, 3], [4, 5, 6], [7, 8, 9], [1, 4, 7], [2, 5, 8], [3, 6, 9], [1, 5, 9], [3, 5, 7]];

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub enum Mark {
    X,
    O,
}

/// The cells that were taken, in order. X starts.
#[derive(Default, Serialize, Deserialize)]
pub struct Board(Vec<usize>);

impl Board {
    pub fn play(&mut self, mark: Mark, cell: usize) -> Result<(), String> {
        match self.turn() {
            None => Err("The game is over.".into()),
            Some(turn) if turn != mark => Err("It is not your turn.".into()),
            _ if !self.free().any(|free| free == cell) => {
                Err(format!("Cell {cell} is not free. Free cells: {}", list(self.free())))
            }
            _ => {
                self.0.push(cell);
                Ok(())
            }
        }
    }

    /// Who moves next, unless the game is over.
    pub fn turn(&self) -> Option<Mark> {
        (self.line().is_none() && self.0.len() < 9).then(|| mover(self.0.len()))
    }

    pub fn last(&self) -> Option<(Mark, usize)> {
        self.0.last().map(|&cell| (mover(self.0.len() - 1), cell))
    }

    /// The winning line.
    pub fn line(&self) -> Option<[usize; 3]> {
        let (mark, _) = self.last()?;
        LINES.into_iter().find(|line| line.iter().all(|&cell| self.at(cell) == Some(mark)))
    }

    pub fn cells(&self) -> [Option<Mark>; 9] {
        std::array::from_fn(|index| self.at(index + 1))
    }

    fn at(&self, cell: usize) -> Option<Mark> {
        self.0.iter().position(|&taken| taken == cell).map(mover)
    }

    fn free(&self) -> impl Iterator<Item = usize> {
        (1..=9).filter(|cell| !self.0.contains(cell))
    }

    /// The free cells that would give `mark` a line.
    fn winning(&self, mark: Mark) -> impl Iterator<Item = usize> {
        self.free().filter(move |&free| {
            LINES.iter().any(|line| line.iter().all(|&cell| cell == free || self.at(cell) == Some(mark)))
        })
    }
}

/// The board as the agent reads it.
impl fmt::Display for Board {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for cell in 1..=9 {
            match self.at(cell) {
                Some(mark) => write!(out, "{mark:?}")?,
                None => write!(out, "{cell}")?,
            }
            out.write_str(if cell % 3 == 0 { "\n" } else { " " })?;
        }
        match (self.turn(), self.line().and(self.last())) {
            (Some(Mark::X), _) => write!(out, "It is X's turn."),
            (Some(Mark::O), _) => {
                for mark in [Mark::O, Mark::X] {
                    let cells = list(self.winning(mark));
                    if !cells.is_empty() {
                        writeln!(out, "{mark:?} can win at: {cells}")?;
                    }
                }
                write!(out, "Your move, as O. Free cells: {}", list(self.free()))
            }
            (None, Some((winner, _))) => write!(out, "{winner:?} has won."),
            (None, None) => write!(out, "It is a draw."),
        }
    }
}

fn mover(index: usize) -> Mark {
    if index.is_multiple_of(2) { Mark::X } else { Mark::O }
}

fn list(cells: impl Iterator<Item = usize>) -> String {
    cells.map(|cell| cell.to_string()).collect::<Vec<_>>().join(" ")
}
