package gen

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/internal/desc"
)

// Each result is a constant's name, and then its former name if that is kept.
// A Go name that starts with "=" is declared with an alias of its type.
func TestConstantsAreNamed(t *testing.T) {
	for _, c := range []struct{ typeName, goNames, want string }{
		{"Team", "TeamRed teamBlue Green Team2 Team_x", "Red Blue Green N2 X"},
		{"Speed", "speedMax SpeedMax", "MaxUnexported Max/Max2"},
		{"Speed", "SpeedMax speedMax", "Max MaxUnexported/Max2"},
		{"Mode", "ModeratedChat ModeChat Modes", "ModeratedChat/RatedChat Chat Modes/S"},
		{"Slot", "Hand SlotHand SlotHand2", "Hand SlotHand Hand2"},
		{"Slot", "SlotHand Hand", "Hand Hand2"},

		// A better name never takes a name that another constant had.
		{"Mode", "ModeratedChat ModeModeratedChat", "ModeratedChat2/RatedChat ModeratedChat"},
		{"Weapon", "=Rifle WeaponRifle Axe WeaponAxe", "Rifle2 Rifle Axe WeaponAxe/Axe3"},
		{"Weapon", "=WeaponMax weaponMax", "WeaponMax Max"},
		{"Team", "__ ___", "Unnamed Unnamed2"},
	} {
		var constants []Constant
		for _, name := range strings.Fields(c.goNames) {
			constants = append(constants, Constant{Name: strings.TrimPrefix(name, "="), IsOfAlias: name[0] == '='})
		}
		enumerators := new(Model).nameConstants(&Decl{Name: c.typeName, Type: new(desc.Number)}, constants)
		got := Map(enumerators, func(e Enumerator) string { return strings.TrimSuffix(e.Name+"/"+e.FormerName, "/") })
		require.Equal(t, c.want, strings.Join(got, " "), c.goNames)
	}
}
