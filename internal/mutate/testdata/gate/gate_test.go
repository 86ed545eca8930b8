package gate

import "testing"

func TestTheLeastAge(t *testing.T) {
	if Admits(17) || !Admits(18) {
		t.Error("the least age is not 18")
	}
}

func TestAGreatAgeDoesNotPanic(*testing.T) { Admits(100) }
