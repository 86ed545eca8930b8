package main

import (
	"fmt"
	"os"
)

// The flag byte holds Rested in bit 0, and then the level less 1.
func Example() {
	fmt.Println(talk(os.Stdout), load(os.Stdout))
	// Output:
	// the server reads 51 03 41 64 61 as {Name:Ada Level:41 Rested:true Speed:5}
	// the client reads 53 03 41 64 61 as {Name:Ada Level:42 Rested:true}
	// a version 1 save opens as {Name:Bo Level:7 Rested:false Speed:5}
	// <nil> <nil>
}
