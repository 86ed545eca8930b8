package main

import (
	"fmt"
	"os"
)

// 100 | 60000<<16, and 1 | 2<<10 | 1023<<20 | 1<<30.
func Example() {
	fmt.Println(run(os.Stdout))
	// Output:
	// 0xea600064 {Buy:100 Sell:60000}
	// 0x7ff00801 {Wood:1 Stone:2 Gold:1023 Urgent:true Repeat:false}
	// <nil>
}
