// A counter that the person and the agent raise in turns.
package main

import (
	"encoding/json"
	"fmt"
	"strconv"

	"wakehost"
	"wakehost/backend"
	"wakehost/events"
	"wakehost/store"
	"wakehost/wake"
)

func init() {
	wakehost.Serve(wakehost.App{Load: load, Route: route, CallTool: callTool})
}

func main() {}

func load(scope string) ([]backend.Tool, error) {
	return []backend.Tool{{
		Name:        "add",
		Description: "Adds to the count.",
		InputSchema: `{"type": "object", "properties": {"amount": {"type": "integer"}}, "required": ["amount"]}`,
	}}, nil
}

func route(caller backend.Caller, request backend.Request) (backend.Response, error) {
	switch request.Method + " " + request.Path {
	case "GET /count":
		return wakehost.JSON(200, map[string]any{"count": readCount()})
	case "POST /count":
		count := raiseCount(1)
		outcome := wake.Wake(wake.WakeRequest{
			UserId:    caller.UserId,
			SessionId: caller.SessionId,
			Message:   fmt.Sprintf("The person raised the count to %d. Add to it.", count),
			Tools:     []string{"add"},
		})
		return wakehost.JSON(200, map[string]any{"count": count, "wake": outcome.String()})
	}
	return backend.Response{Status: 404}, nil
}

func callTool(caller backend.Caller, name, input string) (backend.ToolResult, error) {
	var arguments struct{ Amount int }
	if err := json.Unmarshal([]byte(input), &arguments); err != nil {
		return backend.ToolResult{Text: err.Error(), IsError: true}, nil
	}
	text := fmt.Sprintf("The count is %d.", raiseCount(arguments.Amount))
	return backend.ToolResult{Text: text, Terminate: true}, nil
}

// Where the host says no, Ok panics, which logs why and rolls the call back. Get returns an error instead.
func readCount() int {
	value := store.Get("count").Ok().Or([]byte("0"))
	count, _ := strconv.Atoi(string(value))
	return count
}

func raiseCount(amount int) int {
	count := readCount() + amount
	store.Set("count", []byte(strconv.Itoa(count))).Ok()
	events.Publish(events.MakeAudienceEveryone(), "count", fmt.Sprintf(`{"count":%d}`, count)).Ok()
	return count
}
