// Package app hands the generated exports to the app's handlers, and keeps their faults for the log.
package app

import (
	"fmt"
	"runtime/debug"

	"wakehost/backend"
	"wakehost/log"
	"wakehost/wit"
)

// Handlers are the functions of the backend interface.
type Handlers struct {
	// Load gives the tools of a scope. It runs first on every instance, with the empty scope.
	Load func(scope string) ([]backend.Tool, error)
	// Route answers a page's request.
	Route func(caller backend.Caller, request backend.Request) (backend.Response, error)
	// CallTool runs a tool. The host has checked input, a JSON object, against the tool's schema.
	CallTool func(caller backend.Caller, name, input string) (backend.ToolResult, error)
	// PollMonitor gives the lines that wake the chats that the monitor is armed for.
	PollMonitor func(name string) ([]string, error)
	// Notify hears of something that happened outside the app.
	Notify func(notice backend.Notice) error
}

// Served are the app's handlers.
var Served Handlers

func Load(scope string) wit.Result[[]backend.Tool, string] {
	if Served.Load == nil {
		return wit.Ok[[]backend.Tool, string](nil)
	}
	return guard(func() ([]backend.Tool, error) { return Served.Load(scope) })
}

func Route(caller backend.Caller, request backend.Request) wit.Result[backend.Response, string] {
	if Served.Route == nil {
		return wit.Ok[backend.Response, string](backend.Response{Status: 404})
	}
	return guard(func() (backend.Response, error) { return Served.Route(caller, request) })
}

func CallTool(caller backend.Caller, name, input string) wit.Result[backend.ToolResult, string] {
	if Served.CallTool == nil {
		return wit.Err[backend.ToolResult]("the app has tools, and no CallTool handler")
	}
	return guard(func() (backend.ToolResult, error) { return Served.CallTool(caller, name, input) })
}

func PollMonitor(name string) wit.Result[[]string, string] {
	if Served.PollMonitor == nil {
		return wit.Err[[]string]("the app has monitors, and no PollMonitor handler")
	}
	return guard(func() ([]string, error) { return Served.PollMonitor(name) })
}

func Notify(notice backend.Notice) wit.Result[wit.Unit, string] {
	if Served.Notify == nil {
		return wit.Ok[wit.Unit, string](wit.Unit{})
	}
	return guard(func() (wit.Unit, error) { return wit.Unit{}, Served.Notify(notice) })
}

func guard[T any](handler func() (T, error)) (result wit.Result[T, string]) {
	// The model reads this, and an error's own message could tell it a game's secrets.
	result = wit.Err[T]("the app failed, and its log says why")
	defer func() {
		if cause := recover(); cause != nil {
			logFault(fmt.Sprintf("panic: %v\n\n%s", cause, debug.Stack()))
		}
	}()
	value, err := handler()
	if err != nil {
		logFault(err.Error())
		return result
	}
	return wit.Ok[T, string](value)
}

func logFault(text string) {
	// A string that is not UTF-8 would trap.
	log.Write(log.Level_Error, string([]rune(text)))
}
