module wakehost

go 1.26
