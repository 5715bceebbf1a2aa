module rock-paper-scissors.app

go 1.26

require wakehost v0.0.0

// `wakehost build` writes the SDK there.
replace wakehost => ./.wakehost/go
