package game

import "testing"

func TestEachPairOfHandsHasItsWinnerWhoeverOpens(t *testing.T) {
	hands := []string{"rock", "paper", "scissors"}
	winners := [3][3]Side{{"", Agent, Person}, {Person, "", Agent}, {Agent, Person, ""}}
	for p, person := range hands {
		for a, agent := range hands {
			var g Game
			g.Play(Person, person)
			first, _ := g.Play(Agent, agent)
			g.Play(Agent, agent)
			second, _ := g.Play(Person, person)
			if want := winners[p][a]; first.Winner != want || second.Winner != want {
				t.Errorf("%s against %s: %q and %q won, not %q", person, agent, first.Winner, second.Winner, want)
			}
		}
	}
}

func TestOneHandNeverHasTheSameDigestTwice(t *testing.T) {
	var g Game
	seen := map[string]bool{}
	for range 100 {
		g.Play(Person, "rock")
		seen[g.Sealed.Digest] = true
		g.Play(Agent, "rock")
	}
	if len(seen) != 100 || len(g.Rounds) != roundsKept || g.Rounds[0].Number != 100 {
		t.Errorf("%d digests, and %d rounds kept, up to number %d", len(seen), len(g.Rounds), g.Rounds[0].Number)
	}
}
