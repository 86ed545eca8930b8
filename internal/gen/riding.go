package gen

import "github.com/pkwire/pk/internal/desc"

// RidingPipes returns the pipes on which the client's messages wait for other traffic.
// A client has the code for that only if there are some.
func (m *Model) RidingPipes() []desc.Pipe {
	var riding []desc.Pipe
	for _, pipe := range m.pipes() {
		if pipe.Rides && pipe.From.Allows(desc.Client) {
			riding = append(riding, pipe)
		}
	}
	return riding
}
