// This program writes the clients of each API that names_test.go has drawn. It acts on
// errors as a user would: it adds the entries of Names that they suggest, and tries again.
package main

import (
	"fmt"
	"log"
	"os"
	"reflect"
	"regexp"
	"strconv"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/pkgen"
)

type draw struct {
	api       pkgen.API
	probe     any // a pointer to a struct that holds every type
	unionCase any
	namespace string
}

var suggestion = regexp.MustCompile(`as in \{("(?:[^"\\]|\\.)*"): "`)

func main() {
	for i, d := range draws {
		cSharp := pkgen.CSharp(fmt.Sprint("Case", i, ".pk.cs"), d.namespace)
		if i%4 > 0 {
			cSharp = cSharp.WithRuntimeOf(draws[0].namespace)
		}
		d.api.Names = map[string]string{}
		for round := 0; ; round++ {
			err := pkgen.Write(d.api, pkgen.TypeScript(fmt.Sprint("case", i, ".pk.ts")), cSharp)
			if err == nil {
				break
			}
			keys := suggestion.FindAllStringSubmatch(err.Error(), -1)
			if keys == nil || round == 6 {
				log.Fatalf("case %d: a user cannot act on this error: %v", i, err)
			}
			for j, key := range keys {
				d.api.Names[must(strconv.Unquote(key[1]))] = fmt.Sprint("Renamed", round, "x", j)
			}
		}
		fmt.Printf("case %d needed %d names\n", i, len(d.api.Names))

		d.fill(reflect.ValueOf(d.probe).Elem(), new(uint64))
		if err := os.WriteFile(fmt.Sprint("case", i, ".bin"), must(pk.Marshal(d.probe)), 0o666); err != nil {
			log.Fatal(err)
		}
	}
}

// fill gives each number and string within v another value, so that none can stand in for another.
func (d draw) fill(v reflect.Value, counter *uint64) {
	*counter++
	switch v.Kind() {
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Uint8:
		v.SetUint(*counter%250 + 1)
	case reflect.String:
		v.SetString(fmt.Sprint(*counter))
	case reflect.Interface:
		v.Set(reflect.ValueOf(d.unionCase))
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		d.fill(v.Elem(), counter)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		d.fill(v.Index(0), counter)
	case reflect.Map:
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		d.fill(key, counter)
		d.fill(value, counter)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, value)
	case reflect.Struct:
		for i := range v.NumField() {
			d.fill(v.Field(i), counter)
		}
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}
