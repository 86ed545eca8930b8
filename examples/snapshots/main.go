// Snapshots replays a match through a link that loses, repeats and reorders
// packets, verifies every state that arrives, and prints the bandwidth of whole
// snapshots beside that of deltas.
//
//	go run ./examples/snapshots [match.csv[.gz]]
//
// With no argument it makes a match up. docs/performance.md lists a file's columns.
package main

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"reflect"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/gamedata"
	"github.com/pkwire/pk/snapshot"
)

const framesPerSecond = 30

func main() {
	if err := run(os.Args[1:], os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "snapshots:", err)
		os.Exit(1)
	}
}

func run(args []string, out io.Writer) (err error) {
	var frames []gamedata.Frame
	switch len(args) {
	case 0:
		frames = gamedata.GenerateMatch(60 * framesPerSecond)
	case 1:
		frames, err = gamedata.ReadMatch(args[0])
	default:
		err = errors.New("usage: snapshots [match.csv[.gz]]")
	}
	if err != nil {
		return err
	}

	whole := 0
	for i := range frames {
		packet, err := pk.Marshal(&frames[i])
		if err != nil {
			return err
		}
		whole += len(packet)
	}
	fmt.Fprintf(out, "%d frames, %d a second\n", len(frames), framesPerSecond)
	report := func(name string, bytes int, rest string) {
		each := float64(bytes) / float64(len(frames))
		fmt.Fprintf(out, "%-44s %5.1f kbit/s %6.1f bytes a frame%s\n", name, each*8*framesPerSecond/1000, each, rest)
	}
	report("whole snapshots", whole, "")
	for _, link := range []gamedata.Network{{}, {Loss: 20, Repeats: 5, Delay: 1, Jitter: 2}} {
		bytes, states, err := replay(frames, link)
		if err != nil {
			return err
		}
		name := fmt.Sprintf("deltas, %d%% loss, %d to %d frames of delay", link.Loss, link.Delay, link.Delay+link.Jitter)
		report(name, bytes, fmt.Sprintf(", %d states verified", states))
	}
	return nil
}

// replay returns the bytes of all updates, and how many gave a new state.
func replay(frames []gamedata.Frame, link gamedata.Network) (bytes, states int, err error) {
	link.Rand = rand.New(rand.NewPCG(5, 6))
	s := stream{frames: frames}
	s.down.Network = link
	s.up.Network = link
	if s.sender, err = snapshot.NewSender[gamedata.Frame](); err != nil {
		return 0, 0, err
	}
	if s.receiver, err = snapshot.NewReceiver[gamedata.Frame](); err != nil {
		return 0, 0, err
	}
	for i := range frames {
		if err := errors.Join(s.send(&frames[i]), s.receive()); err != nil {
			return 0, 0, err
		}
		s.up.Send(s.receiver.Ack())
		for _, ack := range s.up.Tick() {
			s.sender.Ack(ack)
		}
	}
	return s.bytes, s.states, nil
}

// A stream is a sender and a receiver, with a simulated link each way.
type stream struct {
	frames        []gamedata.Frame
	down          gamedata.Link[[]byte]
	up            gamedata.Link[snapshot.Ack]
	sender        *snapshot.Sender[gamedata.Frame]
	receiver      *snapshot.Receiver[gamedata.Frame]
	bytes, states int
}

func (s *stream) send(frame *gamedata.Frame) error {
	update, err := s.sender.Next(frame)
	if err != nil {
		return err
	}
	packet, err := pk.Marshal(update)
	if err != nil {
		return err
	}
	s.down.Send(packet)
	s.bytes += len(packet)
	return nil
}

func (s *stream) receive() error {
	for _, packet := range s.down.Tick() {
		var update snapshot.Update[gamedata.Frame]
		if err := pk.Unmarshal(packet, &update); err != nil {
			return err
		}
		state, err := s.receiver.Receive(update)
		switch {
		case err != nil:
			return err
		case state == nil: // late, or a repeat
		case !reflect.DeepEqual(state, &s.frames[update.Seq-1]):
			return fmt.Errorf("state %d differs from what was sent", update.Seq)
		default:
			s.states++
		}
	}
	return nil
}
