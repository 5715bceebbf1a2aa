;; A guest that breaks the canonical ABI on request.
;;
;; A route's body is copied to address 1024, and read as 32-bit words: an action, then its arguments,
;; then whatever they point at. Every route first stores its body under the key "t1", which shows
;; whether the call committed. With an empty body, the guest keeps to the ABI.
(module
  (import "wakehost:host/store@0.1.0" "set" (func $set (param i32 i32 i32 i32 i32)))
  (import "wakehost:host/store@0.1.0" "get" (func $get (param i32 i32 i32)))
  (import "wakehost:host/log@0.1.0" "write" (func $log (param i32 i32 i32)))
  (import "wakehost:host/events@0.1.0" "publish" (func $publish (param i32 i32 i32 i32 i32 i32 i32 i32)))
  (import "wakehost:host/wake@0.1.0" "wake"
    (func $wake (param i32 i32 i32 i32 i32 i32 i32 i32 i32 i32 i32 i32 i32)))

  (memory (export "memory") 1 1)
  ;; 0: zeros, which are `ok` with nothing in it.
  ;; 64: `ok` of a response with status 200.
  (data (i32.const 64) "\00\00\00\00\c8\00")
  ;; 128: `ok` of a list of one tool, at 160, whose name is at 256 and whose schema is at 264.
  (data (i32.const 128) "\00\00\00\00\a0\00\00\00\01\00\00\00")
  (data (i32.const 160) "\00\01\00\00\02\00\00\00" "\00\01\00\00\02\00\00\00" "\08\01\00\00\11\00\00\00")
  (data (i32.const 256) "t1")
  (data (i32.const 264) "{\"type\":\"object\"}")
  ;; 320: not UTF-8, and half of a surrogate pair.
  (data (i32.const 320) "\ff\fe\00\00\ed\a0\80")
  ;; 384: `ok` of a list of one line, at 400, which is not UTF-8.
  (data (i32.const 384) "\00\00\00\00\90\01\00\00\01\00\00\00\00\00\00\00" "\40\01\00\00\02\00\00\00")
  (data (i32.const 448) "LABEL")
  ;; 512: room for what imports return.

  (global $heap (mut i32) (i32.const 8192))
  ;; If not zero, what every allocation returns.
  (global $allocation (mut i32) (i32.const 0))
  ;; If not zero, what the next tool call, load or notice returns.
  (global $later (mut i32) (i32.const 0))

  (func (export "cabi_realloc") (param i32 i32 i32) (param $size i32) (result i32)
    (if (global.get $allocation) (then (return (global.get $allocation))))
    (global.get $heap)
    (global.set $heap (i32.and (i32.add (global.get $heap) (i32.add (local.get $size) (i32.const 7))) (i32.const -8))))

  (func $word (param $index i32) (result i32)
    (i32.load offset=1024 (i32.shl (local.get $index) (i32.const 2))))

  (func $later-or (param $lawful i32) (result i32)
    (select (global.get $later) (local.get $lawful) (global.get $later)))

  (func (export "wakehost:host/backend@0.1.0#route") (param $arguments i32) (result i32)
    (local $length i32)
    (global.set $heap (i32.const 8192))
    (local.set $length (i32.load offset=76 (local.get $arguments)))
    (memory.fill (i32.const 1024) (i32.const 0) (i32.const 1024))
    (memory.copy (i32.const 1024) (i32.load offset=72 (local.get $arguments)) (local.get $length))
    (call $set (i32.const 256) (i32.const 2) (i32.const 1024) (local.get $length) (i32.const 512))

    (block $lawful
      (block $allocate (block $wake (block $publish (block $log (block $set (block $later (block $return
        (br_table $lawful $return $later $set $log $publish $wake $allocate $lawful (call $word (i32.const 0))))
      ;; 1: returns this address as the result.
      (return (call $word (i32.const 1))))
      ;; 2: has the other exports return this address.
      (global.set $later (call $word (i32.const 1)))
      (br $lawful))
      ;; 3 to 6: calls an import with these arguments.
      (call $set
        (call $word (i32.const 1)) (call $word (i32.const 2)) (call $word (i32.const 3))
        (call $word (i32.const 4)) (call $word (i32.const 5)))
      (br $lawful))
      (call $log (call $word (i32.const 1)) (call $word (i32.const 2)) (call $word (i32.const 3)))
      (br $lawful))
      (call $publish
        (call $word (i32.const 1)) (call $word (i32.const 2)) (call $word (i32.const 3))
        (call $word (i32.const 4)) (call $word (i32.const 5)) (call $word (i32.const 6))
        (call $word (i32.const 7)) (i32.const 512))
      (br $lawful))
      (call $wake
        (call $word (i32.const 1)) (call $word (i32.const 2)) (call $word (i32.const 3))
        (call $word (i32.const 4)) (call $word (i32.const 5)) (call $word (i32.const 6))
        (call $word (i32.const 7)) (call $word (i32.const 8)) (call $word (i32.const 9))
        (call $word (i32.const 10)) (call $word (i32.const 11)) (call $word (i32.const 12)) (i32.const 512))
      (br $lawful))
      ;; 7: gives the host this address for the value of a `get`.
      (global.set $allocation (call $word (i32.const 1)))
      (call $get (i32.const 256) (i32.const 2) (i32.const 512))
      (global.set $allocation (i32.const 0)))
    (i32.const 64))

  (func (export "wakehost:host/backend@0.1.0#load") (param i32 i32) (result i32)
    (call $later-or (i32.const 128)))

  (func (export "wakehost:host/backend@0.1.0#call-tool")
    (param i32 i32 i32 i32 i32 i32 i32 i32 i32 i32 i32 i32 i32 i32) (result i32)
    (call $later-or (i32.const 0)))

  (func (export "wakehost:host/backend@0.1.0#notify") (param i32 i32 i32 i32 i32 i32 i32 i32 i32 i32) (result i32)
    (call $later-or (i32.const 0)))

  ;; No route reaches the instance that polls, so this one always misbehaves.
  (func (export "wakehost:host/backend@0.1.0#poll-monitor") (param i32 i32) (result i32)
    (i32.const 384)))
