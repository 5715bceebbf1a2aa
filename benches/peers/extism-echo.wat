;; Echoes as a plugin on Extism's Rust PDK does: it copies its input in and its output out, 8 bytes at a time.
;; Lengths are multiples of 8, up to 1 MiB.
(module
  (import "extism:host/env" "input_length" (func $input_length (result i64)))
  (import "extism:host/env" "input_load_u64" (func $input_load (param i64) (result i64)))
  (import "extism:host/env" "alloc" (func $alloc (param i64) (result i64)))
  (import "extism:host/env" "store_u64" (func $store (param i64 i64)))
  (import "extism:host/env" "output_set" (func $output_set (param i64 i64)))
  (memory (export "memory") 17)
  (func (export "echo") (result i32) (local $length i64) (local $at i64) (local $output i64)
    (local.set $length (call $input_length))
    (loop $in
      (i64.store (i32.wrap_i64 (local.get $at)) (call $input_load (local.get $at)))
      (br_if $in (i64.lt_u (local.tee $at (i64.add (local.get $at) (i64.const 8))) (local.get $length))))
    (local.set $output (call $alloc (local.get $length)))
    (local.set $at (i64.const 0))
    (loop $out
      (call $store (i64.add (local.get $output) (local.get $at)) (i64.load (i32.wrap_i64 (local.get $at))))
      (br_if $out (i64.lt_u (local.tee $at (i64.add (local.get $at) (i64.const 8))) (local.get $length))))
    (call $output_set (local.get $output) (local.get $length))
    (i32.const 0)))
