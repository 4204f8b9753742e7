package control

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestADeadlineEndsAsARealOneDoes(t *testing.T) {
	for name, c := range map[string]struct {
		act  func(d *deadline, cancelParent func())
		want error
	}{
		"nothing":       {func(*deadline, func()) {}, nil},
		"time passes":   {func(*deadline, func()) { time.Sleep(time.Minute) }, context.DeadlineExceeded},
		"parent ends":   {func(_ *deadline, cancel func()) { cancel() }, context.Canceled},
		"the call ends": {func(d *deadline, _ func()) { d.end() }, context.Canceled},
	} {
		for _, watched := range []bool{false, true} {
			synctest.Test(t, func(t *testing.T) {
				parent, cancel := context.WithCancel(t.Context())
				defer cancel()
				d := &deadline{parent: parent, at: time.Now().Add(time.Minute)}
				if watched {
					d.Done()
				}
				c.act(d, cancel)
				synctest.Wait()
				err := d.Err()
				child, stop := context.WithCancel(d)
				defer stop()
				if !errors.Is(err, c.want) || !errors.Is(child.Err(), c.want) {
					t.Errorf("%s, watched %v: got %v, and its child %v", name, watched, err, child.Err())
				}
			})
		}
	}
}
