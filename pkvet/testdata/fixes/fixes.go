package fixes

type Unknown struct {
	Health uint8 `json:"hp" pk:"uint8,defualt=100"` // want `did you mean "default"`
}

type Others struct {
	Doubled  uint8   `pkk:"bits=3"`              // want `pkk:"bits=3" is not a pk key`
	Swapped  uint8   `json:"s" kp:"-"`           // want `not a pk key`
	Near     uint8   `pl:"min=0,max=9" db:"n"`   // want `not a pk key`
	Capitals uint8   `PK:"uint16"`               // want `not a pk key`
	Space    uint8   `pk :"bits=3"`              // want `not a pk key`
	Commas   uint8   `pk:"min=0 max=9"`          // want `separated by commas`
	Stray    uint8   `pk:"bits=3,"`              // want `stray comma`
	Synonym  []byte  "pk:\"omitempty\""          // want `did you mean "omitzero"`
	Range    string  `pk:"min=0,max=9,maxlen=4"` // want `do not apply`
	Case     float32 `pk:"if=!doubled"`          // want `case-sensitive`
}
