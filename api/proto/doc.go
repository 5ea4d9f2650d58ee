// Package proto holds contentd's wire contract. The generated Go is in
// contentd/v1; `go generate ./api/proto` lints the contract and rebuilds it.
package proto

//go:generate go tool -modfile=tools/go.mod buf lint
//go:generate go tool -modfile=tools/go.mod buf generate
