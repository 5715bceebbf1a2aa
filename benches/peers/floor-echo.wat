;; The least that a component can do to echo up to 1 MiB: it returns its argument where it lies.
(component
  (core module $module
    (memory (export "memory") 17)
    (func (export "realloc") (param i32 i32 i32 i32) (result i32) (i32.const 8))
    (func (export "echo") (param $at i32) (param $length i32) (result i32)
      (i32.store (i32.const 0) (local.get $at))
      (i32.store (i32.const 4) (local.get $length))
      (i32.const 0)))
  (core instance $core (instantiate $module))
  (func (export "echo") (param "body" (list u8)) (result (list u8))
    (canon lift (core func $core "echo") (memory (core memory $core "memory")) (realloc (core func $core "realloc")))))
