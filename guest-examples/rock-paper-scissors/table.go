package main

import (
	"encoding/json"
	"fmt"

	"rock-paper-scissors.app/game"
	"wakehost/backend"
	"wakehost/events"
	"wakehost/store"
	"wakehost/wake"
)

// A table is a chat's game, and what came of asking the agent to throw.
type table struct {
	game.Game
	// Awaited is the delivery whose answer is still to come.
	Awaited string   `json:"awaited"`
	Silence *silence `json:"silence"`
}

// A silence says why nobody will answer: a wake's outcome, or its ending.
type silence struct {
	Cause  string `json:"cause"`
	Detail string `json:"detail"`
}

func loadTable(session string) (t table, err error) {
	err = json.Unmarshal(store.Get(session).Ok().Or([]byte("{}")), &t)
	return t, err
}

func (t *table) save(session string) error {
	stored, err := json.Marshal(t)
	if err != nil {
		return err
	}
	store.Set(session, stored).Ok()
	view, err := json.Marshal(t.view())
	events.Publish(events.MakeAudienceSession(session), "game", string(view)).Ok()
	return err
}

// view is what the page gets. Of a sealed hand, that is the digest; the person's own they may see.
func (t *table) view() map[string]any {
	var sealed map[string]any
	if t.Sealed != nil {
		sealed = map[string]any{"side": t.Sealed.Side, "digest": t.Sealed.Digest}
		if t.Sealed.Side == game.Person {
			sealed["hand"] = t.Sealed.Hand
		}
	}
	rounds := append([]game.Round{}, t.Rounds...)
	return map[string]any{"score": t.Score, "rounds": rounds, "sealed": sealed, "silence": t.Silence}
}

// askAgent wakes the agent to answer the person's sealed hand, unless it has been asked.
func (t *table) askAgent(caller backend.Caller) {
	if t.Sealed == nil || t.Sealed.Side != game.Person || t.Awaited != "" {
		return
	}
	message := fmt.Sprintf("I have sealed my hand: the SHA-256 of hand:salt is %s. Your throw.", t.Sealed.Digest)
	outcome := wakeAgent(caller, message, "throw")
	t.Silence = &silence{Cause: outcome.String()}
	switch outcome.Tag() {
	case wake.Outcome_Delivered:
		t.Awaited, t.Silence = outcome.Delivered().Id, nil
	case wake.Outcome_Refused:
		t.Silence.Detail = outcome.Refused().Detail
	case wake.Outcome_Failed:
		t.Silence.Detail = outcome.Failed().Detail
	}
}

// tellAgent reveals a round that the agent opened. The game goes on whether or not it hears.
func (t *table) tellAgent(caller backend.Caller, round game.Round) {
	wakeAgent(caller, fmt.Sprintf("%s\n%s", round, t.Score))
}

func wakeAgent(caller backend.Caller, message string, tools ...string) wake.Outcome {
	return wake.Wake(wake.WakeRequest{UserId: caller.UserId, SessionId: caller.SessionId, Message: message, Tools: tools})
}

func (t *table) stopWaiting() {
	if t.Awaited != "" {
		// This fails once the wake's turn has started, and then that turn's throw is refused.
		wake.Withdraw(t.Awaited)
	}
	t.Awaited, t.Silence = "", nil
}
