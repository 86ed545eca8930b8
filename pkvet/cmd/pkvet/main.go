// Pkvet reports mistakes in pk tags.
//
//	pkvet [-strict] [-fix] ./...
//	go vet -vettool="$(which pkvet)" [-strict] ./...
//
// Package [github.com/pkwire/pk/pkvet] says what it checks.
package main

import (
	"golang.org/x/tools/go/analysis/singlechecker"

	"github.com/pkwire/pk/pkvet"
)

func main() { singlechecker.Main(pkvet.Analyzer) }
