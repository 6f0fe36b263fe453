module github.com/stormproof/stormproof

go 1.26.0

require (
	github.com/leanovate/gopter v0.2.11
	github.com/rogpeppe/go-internal v1.16.0
	golang.org/x/text v0.45.0
	pgregory.net/rapid v1.3.0
)

require (
	golang.org/x/sys v0.51.0 // indirect
	golang.org/x/tools v0.53.0 // indirect
)
