// Package wit has the generic types of WIT, as the generated bindings use them.
package wit

import "fmt"

// Unit is the value of a result that has none.
type Unit struct{}

// Tuple2 is a pair, such as a header's name and value.
type Tuple2[A, B any] struct {
	F0 A
	F1 B
}

// The tags of an Option and of a Result.
const (
	OptionNone, OptionSome uint8 = 0, 1
	ResultOk, ResultErr    uint8 = 0, 1
)

// Option is a value that may be absent, as it is in the zero Option.
type Option[T any] struct {
	tag   uint8
	value T
}

// Some returns an Option that holds value.
func Some[T any](value T) Option[T] { return Option[T]{OptionSome, value} }

// None returns an absent Option.
func None[T any]() Option[T] { return Option[T]{} }

// Tag returns OptionNone or OptionSome.
func (o Option[T]) Tag() uint8 { return o.tag }

// Get returns the value, and whether there is one.
func (o Option[T]) Get() (T, bool) { return o.value, o.tag == OptionSome }

// Or returns the value, or fallback if there is none.
func (o Option[T]) Or(fallback T) T {
	if o.tag == OptionNone {
		return fallback
	}
	return o.value
}

// Some returns the value, and panics if there is none.
func (o Option[T]) Some() T {
	if o.tag == OptionNone {
		panic("the option holds no value")
	}
	return o.value
}

// Result is a value, or why there is none.
type Result[T, E any] struct {
	tag   uint8
	value T
	err   E
}

// Ok returns a Result that holds value.
func Ok[T, E any](value T) Result[T, E] { return Result[T, E]{tag: ResultOk, value: value} }

// Err returns a Result that holds err.
func Err[T, E any](err E) Result[T, E] { return Result[T, E]{tag: ResultErr, err: err} }

// Tag returns ResultOk or ResultErr.
func (r Result[T, E]) Tag() uint8 { return r.tag }

// Get returns the value, or an error. From the host's functions, that is a problems.Problem.
func (r Result[T, E]) Get() (T, error) {
	if r.tag == ResultOk {
		return r.value, nil
	}
	if err, ok := any(r.err).(error); ok {
		return r.value, err
	}
	return r.value, fmt.Errorf("%v", r.err)
}

// Ok returns the value, and panics with the error if there is none.
func (r Result[T, E]) Ok() T {
	if r.tag == ResultErr {
		panic(r.err)
	}
	return r.value
}

// Err returns the error, and panics if there is none.
func (r Result[T, E]) Err() E {
	if r.tag == ResultOk {
		panic("the result holds no error")
	}
	return r.err
}
