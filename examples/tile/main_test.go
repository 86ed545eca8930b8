package main

func Example() {
	main()
	// Output: 09 08 00 {8 0 -1 true true} <nil>
}
