//! The rules of chess. Only this module knows the library behind them.

use cozy_chess::util::{display_san_move, display_uci_move, parse_san_move, parse_uci_move};
use cozy_chess::{BitBoard, Board, Color, Move, Piece, Rank, Square};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Default, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    #[default]
    White,
    Black,
}

impl Side {
    pub fn other(self) -> Self {
        if self == Self::White { Self::Black } else { Self::White }
    }
}

/// How a game ended. A draw has no winner.
#[derive(Serialize)]
pub struct End {
    pub winner: Option<Side>,
    pub by: &'static str,
}

/// A move in both notations: `Nf3`, and `g1f3`.
#[derive(Serialize)]
pub struct Notation {
    pub san: String,
    pub uci: String,
}

/// A position, with as much of its past as the rules need.
pub struct Position {
    board: Board,
    earlier: Vec<(u64, bool)>,
    last: Option<Notation>,
}

impl Position {
    /// The position after `moves`, from a FEN or the usual start.
    pub fn after(start: Option<&str>, moves: &[String]) -> Result<Self, String> {
        let board = match start {
            Some(fen) => Board::from_fen(fen.trim(), false)
                .map_err(|error| format!("That FEN is no chess position. {error}"))?,
            None => Board::startpos(),
        };
        let mut position = Self { board, earlier: Vec::new(), last: None };
        for text in moves {
            position.play(text)?;
        }
        Ok(position)
    }

    /// Plays a move given in either notation, and returns its SAN.
    pub fn play(&mut self, text: &str) -> Result<String, String> {
        let plain = text.trim().trim_end_matches(['!', '?']).replace('0', "O");
        let parsed = parse_san_move(&self.board, &plain).or_else(|_| parse_uci_move(&self.board, &plain));
        let Some(chosen) = parsed.ok().filter(|&chosen| self.board.is_legal(chosen)) else {
            return Err(format!("That is not a legal move. Legal moves: {}", self.legal_san()));
        };
        let notation = self.notation(chosen);
        self.earlier.push(self.identity());
        self.board.play_unchecked(chosen);
        Ok(self.last.insert(notation).san.clone())
    }

    pub fn turn(&self) -> Side {
        if self.board.side_to_move() == Color::White { Side::White } else { Side::Black }
    }

    pub fn last(&self) -> Option<&Notation> {
        self.last.as_ref()
    }

    pub fn fen(&self) -> String {
        self.board.to_string()
    }

    pub fn in_check(&self) -> bool {
        !self.board.checkers().is_empty()
    }

    pub fn legal(&self) -> Vec<Notation> {
        self.moves().into_iter().map(|legal| self.notation(legal)).collect()
    }

    pub fn legal_san(&self) -> String {
        self.legal().into_iter().map(|legal| legal.san).collect::<Vec<_>>().join(" ")
    }

    /// A draw that a player could claim is a draw at once.
    pub fn end(&self) -> Option<End> {
        let now = self.identity();
        let by = match self.moves().is_empty() {
            true if self.in_check() => {
                return Some(End { winner: Some(self.turn().other()), by: "checkmate" });
            }
            true => "stalemate",
            _ if self.nobody_can_mate() => "insufficient material",
            _ if self.board.halfmove_clock() >= 100 => "the fifty-move rule",
            _ if self.earlier.iter().filter(|&&earlier| earlier == now).count() >= 2 => "repetition",
            _ => return None,
        };
        Some(End { winner: None, by })
    }

    fn moves(&self) -> Vec<Move> {
        let mut moves = Vec::new();
        self.board.generate_moves(|of_piece| {
            moves.extend(of_piece);
            false
        });
        moves
    }

    fn notation(&self, legal: Move) -> Notation {
        let board = &self.board;
        Notation {
            san: display_san_move(board, legal).to_string(),
            uci: display_uci_move(board, legal).to_string(),
        }
    }

    /// What makes two positions the same: an en passant square counts only if a pawn can take there.
    fn identity(&self) -> (u64, bool) {
        let board = &self.board;
        let can_take = board.en_passant().is_some_and(|file| {
            let to = Square::new(file, Rank::Sixth.relative_to(board.side_to_move()));
            board.pieces(Piece::Pawn).iter().any(|from| board.is_legal(Move { from, to, promotion: None }))
        });
        (board.hash_without_ep(), can_take)
    }

    /// Beside the kings there is at most one knight, or only bishops on one colour.
    fn nobody_can_mate(&self) -> bool {
        let board = &self.board;
        let others = board.occupied() ^ board.pieces(Piece::King);
        let bishops_on = |squares| others.is_subset(board.pieces(Piece::Bishop) & squares);
        (others.len() == 1 && others == board.pieces(Piece::Knight))
            || bishops_on(BitBoard::DARK_SQUARES)
            || bishops_on(BitBoard::LIGHT_SQUARES)
    }
}
