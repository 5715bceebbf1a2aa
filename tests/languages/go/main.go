// The Go guest of the shared suite.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"

	"wakehost"
	"wakehost/backend"
	"wakehost/events"
	"wakehost/log"
	"wakehost/monitors"
	"wakehost/problems"
	"wakehost/settings"
	"wakehost/store"
	"wakehost/transcripts"
	"wakehost/wake"
	"wakehost/wit"
)

func init() {
	wakehost.Serve(wakehost.App{Load: load, Route: route, CallTool: callTool, PollMonitor: poll, Notify: notify})
}

func main() {}

//go:noinline
func explode() {
	panic("the secret is 42")
}

func load(scope string) ([]backend.Tool, error) {
	const none = `{"type": "object"}`
	tools := []backend.Tool{
		{
			Name:        "answer",
			Description: "Answers a wake.",
			InputSchema: `{"type": "object", "required": ["text"],
				"properties": {"text": {"type": "string"}, "secret": {"type": "string"}}}`,
			Sealed: []string{"secret"},
		},
		{Name: "refuse", Description: "Always refuses.", InputSchema: none},
		{Name: "fault", Description: "Always fails.", InputSchema: none},
	}
	if scope == "project" {
		tools = append(tools, backend.Tool{Name: "scoped", Description: "Tells the scope.", InputSchema: none})
	}
	return tools, nil
}

func text(status uint16, values ...any) (backend.Response, error) {
	return backend.Response{Status: status, Body: fmt.Append(nil, values...)}, nil
}

func route(caller backend.Caller, request backend.Request) (backend.Response, error) {
	query, body, session := request.Query, string(request.Body), caller.SessionId.Or("")
	inbox := monitors.Target{UserId: caller.UserId, SessionId: session, Monitor: "inbox"}
	switch request.Method + " " + request.Path {
	case "POST /echo":
		probe := ""
		for _, header := range request.Headers {
			if header.F0 == "x-probe" {
				probe = header.F1
			}
		}
		return text(201, query, "|", probe, "|", body)
	case "GET /caller":
		return text(200, caller.UserId, "|", session, "|", caller.Scope)
	case "PUT /value":
		store.Set(query, request.Body).Ok()
	case "GET /value":
		if value, found := store.Get(query).Ok().Get(); found {
			return text(200, string(value))
		}
		return text(404)
	case "DELETE /value":
		store.Delete(query).Ok()
	case "GET /values":
		return text(200, scan(query))
	case "PUT /file":
		return backend.Response{Status: 204}, os.WriteFile("/data/"+query, request.Body, 0o600)
	case "GET /file":
		content, err := os.ReadFile("/data/" + query)
		if errors.Is(err, os.ErrNotExist) {
			return text(404)
		}
		return backend.Response{Status: 200, Body: content}, err
	case "POST /publish":
		publish(session)
	case "POST /wake":
		return text(200, wakeUp(caller, body, query))
	case "POST /arm":
		monitors.Arm(inbox).Ok()
		return text(200, len(monitors.Armed("inbox").Ok()))
	case "POST /disarm":
		monitors.Disarm(inbox).Ok()
		return text(200, len(monitors.Armed("inbox").Ok()))
	case "GET /setting":
		return text(200, settings.Get("greeting").Or("unset"))
	case "GET /chats":
		_, err := transcripts.Chats(caller.UserId).Get()
		if problem, ok := errors.AsType[problems.Problem](err); ok {
			return text(200, problem.Code)
		}
		return text(200, "ok")
	case "POST /log":
		log.Write(log.Level_Info, "logged "+body)
		fmt.Println("printed", body)
	case "GET /random":
		return text(200, rand.Int64N(1<<52))
	case "POST /fault":
		store.Set("fault", []byte("x")).Ok()
		explode()
	case "POST /soak":
		store.Set("soak", request.Body).Ok()
		scan("soak")
		settings.Get("greeting")
		monitors.Armed("inbox").Ok()
		publish(session)
		wakeUp(caller, "", "")
		transcripts.Chats(caller.UserId)
		return text(200, string(store.Get("soak").Ok().Some()))
	case "POST /error":
		store.Set("error", []byte("x")).Ok()
		return backend.Response{}, errors.New("the secret is \xff43")
	default:
		return text(404)
	}
	return text(204)
}

func scan(prefix string) string {
	var all strings.Builder
	for after := wit.None[string](); ; {
		page := store.Scan(prefix, after, 100).Ok()
		if len(page) == 0 {
			return all.String()
		}
		for _, entry := range page {
			fmt.Fprintf(&all, "%s=%s;", entry.Key, entry.Value)
			after = wit.Some(entry.Key)
		}
	}
}

func publish(session string) {
	events.Publish(events.MakeAudienceSession(session), "said", `{"said":true}`).Ok()
}

func wakeUp(caller backend.Caller, message, key string) string {
	request := wake.WakeRequest{
		UserId: caller.UserId, SessionId: caller.SessionId, Message: message, Tools: []string{"answer"},
	}
	if key != "" {
		request.Key = wit.Some(key)
	}
	switch outcome := wake.Wake(request); {
	case outcome.Tag() == wake.Outcome_Refused:
		return "refused " + outcome.Refused().Code
	case outcome.Tag() == wake.Outcome_Failed:
		return "failed " + outcome.Failed().Code
	case outcome.Tag() == wake.Outcome_Delivered && outcome.Delivered().Joined:
		return "joined"
	default:
		return outcome.String()
	}
}

func callTool(caller backend.Caller, name, input string) (backend.ToolResult, error) {
	switch name {
	case "answer":
		var heard struct {
			Text string `json:"text"`
		}
		if err := json.Unmarshal([]byte(input), &heard); err != nil {
			return backend.ToolResult{}, err
		}
		store.Set("answer", []byte(heard.Text)).Ok()
		structured, err := json.Marshal(heard)
		return backend.ToolResult{
			Text: "Heard " + heard.Text + ".", Structured: wit.Some(string(structured)), Terminate: true,
		}, err
	case "refuse":
		return backend.ToolResult{Text: "It is not your turn.", IsError: true}, nil
	case "fault":
		explode()
	}
	return backend.ToolResult{Text: caller.Scope}, nil
}

func poll(name string) ([]string, error) {
	line, found := store.Get("inbox").Ok().Get()
	if !found {
		return nil, nil
	}
	store.Delete("inbox").Ok()
	return []string{string(line)}, nil
}

func notify(notice backend.Notice) error {
	if notice.Kind != "wake.ended" {
		return nil
	}
	var ended struct{ Ending string }
	if err := json.Unmarshal([]byte(notice.Data), &ended); err != nil {
		return err
	}
	store.Set("ending", []byte(ended.Ending)).Ok()
	_, err := events.Publish(events.MakeAudienceEveryone(), "ended", "null").Get()
	return err
}
