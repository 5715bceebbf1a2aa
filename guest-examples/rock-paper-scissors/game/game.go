// Package game has the rules. Whoever throws first shows only a digest, which binds them and tells nothing.
package game

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
)

// Side is the person or the agent.
type Side string

const (
	Person Side = "person"
	Agent  Side = "agent"
)

const roundsKept = 20

var beats = map[string]string{"rock": "scissors", "paper": "rock", "scissors": "paper"}

// Throw is a hand, with what it takes to check its digest.
type Throw struct {
	Side Side   `json:"side"`
	Hand string `json:"hand"`
	// Without a salt, three guesses would find the hand.
	Salt   string `json:"salt"`
	Digest string `json:"digest"`
}

// Round is a finished round, which holds no secret any more.
type Round struct {
	Number int    `json:"number"`
	Person string `json:"person"`
	Agent  string `json:"agent"`
	// Winner is empty in a draw.
	Winner Side  `json:"winner"`
	Opener Throw `json:"opener"`
}

// Score counts the rounds by how they ended.
type Score struct {
	Person int `json:"person"`
	Agent  int `json:"agent"`
	Draws  int `json:"draws"`
}

// Game is one chat's rounds.
type Game struct {
	Score Score `json:"score"`
	// Rounds are the latest, newest first.
	Rounds []Round `json:"rounds"`
	// Sealed is the opener of the round under way. Only its side and its digest may leave the backend.
	Sealed *Throw `json:"sealed"`
}

// Play seals a hand if it opens a round, and else returns the round that it ends.
func (g *Game) Play(side Side, hand string) (*Round, error) {
	if beats[hand] == "" {
		return nil, errors.New("A hand is rock, paper or scissors.")
	}
	if g.Sealed == nil {
		salt := rand.Text()
		g.Sealed = &Throw{side, hand, salt, fmt.Sprintf("%x", sha256.Sum256([]byte(hand+":"+salt)))}
		return nil, nil
	}
	if g.Sealed.Side == side {
		return nil, errors.New("You have thrown already, and a sealed hand cannot change.")
	}

	hands := map[Side]string{side: hand, g.Sealed.Side: g.Sealed.Hand}
	round := Round{Person: hands[Person], Agent: hands[Agent], Opener: *g.Sealed}
	switch {
	case beats[round.Person] == round.Agent:
		round.Winner = Person
		g.Score.Person++
	case beats[round.Agent] == round.Person:
		round.Winner = Agent
		g.Score.Agent++
	default:
		g.Score.Draws++
	}
	round.Number = g.Score.Person + g.Score.Agent + g.Score.Draws
	g.Rounds = append([]Round{round}, g.Rounds[:min(len(g.Rounds), roundsKept-1)]...)
	g.Sealed = nil
	return &round, nil
}

// String tells the agent how the round went, and how to check the opener.
func (r Round) String() string {
	verdict := map[Side]string{Person: "The person wins.", Agent: "You win.", "": "A draw."}[r.Winner]
	return fmt.Sprintf("Round %d: the person's %s against your %s. %s\nThe %s's seal: the SHA-256 of %s:%s is %s.",
		r.Number, r.Person, r.Agent, verdict, r.Opener.Side, r.Opener.Hand, r.Opener.Salt, r.Opener.Digest)
}

// String tells the agent the score.
func (s Score) String() string {
	return fmt.Sprintf("Score: the person %d, you %d, draws %d.", s.Person, s.Agent, s.Draws)
}
