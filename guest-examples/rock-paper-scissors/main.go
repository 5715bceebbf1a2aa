// Rock, paper, scissors, with a game for each chat. Either side can open a round, and neither can cheat.
package main

import (
	"encoding/json"
	"fmt"

	"rock-paper-scissors.app/game"
	"wakehost"
	"wakehost/backend"
	"wakehost/store"
)

func init() {
	wakehost.Serve(wakehost.App{Load: load, Route: route, CallTool: agentThrows, Notify: notify})
}

func main() {}

func load(scope string) ([]backend.Tool, error) {
	return []backend.Tool{{
		Name: "throw",
		Description: "Throws your hand in rock, paper, scissors against the person. It answers their sealed hand, " +
			"or opens a round. The chat hides the argument, so do not say your hand.",
		InputSchema: `{
			"type": "object",
			"properties": {"hand": {"type": "string", "enum": ["rock", "paper", "scissors"]}},
			"required": ["hand"],
			"additionalProperties": false
		}`,
		Sealed: []string{"hand"},
	}}, nil
}

type move struct{ Hand string }

func route(caller backend.Caller, request backend.Request) (backend.Response, error) {
	session, inChat := caller.SessionId.Get()
	if !inChat {
		return refuse(409, "no_chat", "This view belongs to no chat.")
	}
	t, err := loadTable(session)
	if err != nil {
		return backend.Response{}, err
	}
	switch request.Method + " " + request.Path {
	case "GET /game":
		return wakehost.JSON(200, t.view())
	case "POST /throw":
		var m move
		if json.Unmarshal(request.Body, &m) != nil {
			return refuse(400, "bad_request", `The body must be like {"hand": "rock"}.`)
		}
		round, foul := t.Play(game.Person, m.Hand)
		if foul != nil {
			return refuse(409, "refused", foul.Error())
		}
		if round != nil {
			t.tellAgent(caller, *round)
		}
		t.askAgent(caller)
	case "POST /ask":
		t.askAgent(caller)
	case "POST /new":
		t.stopWaiting()
		t.Game = game.Game{}
	default:
		return refuse(404, "not_found", "There is no such route.")
	}
	return backend.Response{Status: 204}, t.save(session)
}

func refuse(status uint16, code, detail string) (backend.Response, error) {
	return wakehost.JSON(status, map[string]string{"code": code, "detail": detail})
}

func agentThrows(caller backend.Caller, name, input string) (backend.ToolResult, error) {
	var m move
	if err := json.Unmarshal([]byte(input), &m); err != nil {
		return backend.ToolResult{}, err
	}
	session := caller.SessionId.Some()
	t, err := loadTable(session)
	if err != nil {
		return backend.ToolResult{}, err
	}
	if delivery, woken := caller.Delivery.Get(); woken && delivery != t.Awaited {
		return backend.ToolResult{Text: "This turn was for an earlier round. Wait to be asked.", IsError: true}, nil
	}
	round, foul := t.Play(game.Agent, m.Hand)
	if foul != nil {
		return backend.ToolResult{Text: foul.Error(), IsError: true}, nil
	}
	t.stopWaiting()

	// The person reads this too, so an opening hand is not in it.
	result := backend.ToolResult{Terminate: true}
	if round == nil {
		result.Text = fmt.Sprintf("Your hand is sealed as %s. The person throws next.", t.Sealed.Digest)
	} else {
		result.Text = fmt.Sprintf("%s\n%s", round, t.Score)
	}
	return result, t.save(session)
}

func notify(notice backend.Notice) error {
	session := notice.SessionId.Or("")
	switch notice.Kind {
	case "session.deleted":
		store.Delete(session).Ok()
	case "wake.ended":
		var ended struct{ Id, Ending string }
		if err := json.Unmarshal([]byte(notice.Data), &ended); err != nil {
			return err
		}
		// The agent's throw clears the wake, so one that is still awaited has ended without a throw.
		t, err := loadTable(session)
		if err != nil || t.Awaited != ended.Id {
			return err
		}
		t.Awaited, t.Silence = "", &silence{Cause: ended.Ending}
		return t.save(session)
	}
	return nil
}
