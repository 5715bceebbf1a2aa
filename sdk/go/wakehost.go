// Package wakehost makes a Go program a mini app's backend. The host's interfaces are the packages beside it.
package wakehost

import (
	"encoding/json"

	"wakehost/backend"
	"wakehost/internal/app"
	_ "wakehost/internal/exports"
	"wakehost/wit"
)

// App holds a backend's handlers. Any may be nil.
//
// An error or a panic is a fault: the call is rolled back, the log gets the cause, and the caller learns
// only that the app failed. To say no to the model, return a ToolResult with IsError; to the page, a 4xx.
type App = app.Handlers

// Serve sets the handlers. Call it from an init function: a component's main never runs.
func Serve(handlers App) {
	app.Served = handlers
}

// JSON returns a response whose body is value, as JSON.
func JSON(status uint16, value any) (backend.Response, error) {
	body, err := json.Marshal(value)
	headers := []wit.Tuple2[string, string]{{F0: "content-type", F1: "application/json"}}
	return backend.Response{Status: status, Headers: headers, Body: body}, err
}
