package buffer

import "container/list"

// share is what a tenant holds of its parent's share. It lasts as long as its claims.
type share struct {
	parent  *share
	name    string
	tenants map[string]*share
	// size is set for the whole budget, which has no parent.
	size int64

	held      int64
	claims    int
	overdrawn bool
	// These hold a *waiter for each claim that waits.
	entering, growing list.List
}

// room is how much more the tenant may hold. It must leave a quarter of what the
// others have left, so there is some for a newcomer, and tenants that stay busy
// come to hold equal parts.
func (s *share) room() int64 {
	if s.parent == nil {
		return s.size - s.held
	}
	left := s.parent.room()
	return left - (left+s.held)/4
}

func (s *share) add(bytes int64) {
	for ; s != nil; s = s.parent {
		s.held += bytes
	}
}

// join returns a tenant's share, which has one more claim until leave.
func (b *Budget) join(tenant []string) *share {
	s := &b.whole
	for _, name := range tenant {
		if name == "" {
			continue
		}
		within := s.tenants[name]
		if within == nil {
			if s.tenants == nil {
				s.tenants = map[string]*share{}
			}
			within = b.newShare()
			within.parent, within.name, s.tenants[name] = s, name, within
		}
		s = within
		s.claims++
	}
	return s
}

func (b *Budget) newShare() (s *share) {
	if len(b.spare) == 0 {
		return new(share)
	}
	s, b.spare = b.spare[len(b.spare)-1], b.spare[:len(b.spare)-1]
	return s
}

func (b *Budget) leave(s *share) {
	for ; s.parent != nil; s = s.parent {
		if s.claims--; s.claims == 0 {
			delete(s.parent.tenants, s.name)
			b.spare = append(b.spare, s)
		}
	}
}
