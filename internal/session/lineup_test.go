package session

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

type frames []string

func (f *frames) SendReliable(frame []byte)    { *f = append(*f, string(frame)) }
func (f *frames) SendUnreliable(packet []byte) { *f = append(*f, string(packet)) }
func (*frames) CountUnreliable(byte, int)      {}

// add takes a word that starts with R for a reliable frame, and any other for a message.
func add(l *Lineup, words string) (superseded int) {
	for _, word := range strings.Fields(words) {
		if word[0] == 'R' {
			l.AddReliable([]byte(word))
		} else {
			superseded += l.Supersede(word[0])
			l.AddUnreliable([]byte(word))
		}
	}
	return superseded
}

func shutLineup() *Lineup {
	l := new(Lineup)
	for range windowSize {
		add(l, "z")
		l.Flush(new(frames), 4)
	}
	return l
}

func TestALineupKeepsItsOrderAndItsPacketSize(t *testing.T) {
	var l Lineup
	var sent frames
	add(&l, "a1 b1 a2 R1 b2 c12 dtoolong a3")
	l.Flush(&sent, 4)
	require.Equal(t, frames{"a1b1", "a2", "R1", "b2", "c12", "dtoolong", "a3"}, sent)
	require.True(t, l.IsEmpty())
}

func TestWhileThePeerIsBehindOnlyTheNewestFlushOfEachPipeWaits(t *testing.T) {
	l := shutLineup()
	var sent frames
	add(l, "a1 a2 R1 b1 R2")
	l.Flush(&sent, 4)
	require.Empty(t, sent)
	require.Equal(t, 2, add(l, "a3 a4"))
	l.Flush(&sent, 4)
	require.Equal(t, frames{"R1"}, sent)

	l.ForceReliable(&sent, 4)
	require.Equal(t, frames{"R1", "b1", "R2"}, sent)
	add(l, "c1") // which has not been flushed
	require.True(t, l.Window.Repay(4))
	l.Resume(&sent, 4)
	require.Equal(t, frames{"R1", "b1", "R2", "a3a4"}, sent)
	l.ForceAll(&sent, 4)
	require.Equal(t, "c1", sent[4])
}

func TestAFlushThatHasBegunGoesWhole(t *testing.T) {
	l := shutLineup()
	require.True(t, l.Window.Repay(1))
	var sent frames
	add(l, "a1 R1")
	l.Push(&sent, 4)
	require.False(t, l.Window.IsOpen())
	add(l, "a2")
	l.Flush(&sent, 4)
	require.Equal(t, frames{"a1", "R1", "a2"}, sent)
}

func TestOnlySoManyReliableBytesWait(t *testing.T) {
	l := shutLineup()
	var sent frames
	add(l, "a1 "+strings.Repeat("R", 16384))
	l.Flush(&sent, 4)
	require.Empty(t, sent)
	add(l, "R")
	l.Flush(&sent, 4)
	require.Len(t, sent, 3)
}
