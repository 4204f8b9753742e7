package kdl

// skipNewline moves past one newline, of which CRLF is one.
func (s *scanner) skipNewline() bool {
	if s.skip("\r\n") {
		return true
	}
	r, size := s.peek()
	if !s.version.isNewline(r) {
		return false
	}
	s.off += size
	return true
}

// skipLineEnd moves past a newline or a `//` comment.
func (s *scanner) skipLineEnd() bool {
	comment := s.skip("//")
	if comment {
		s.take(func(r rune) bool { return !s.version.isNewline(r) })
	}
	return s.skipNewline() || comment
}

// skipNodeEnd moves past what ends a node. It leaves a `}` for the block to read.
func (s *scanner) skipNodeEnd() bool {
	return s.skipLineEnd() || s.skip(";") || s.atEnd() || s.version == kdl2 && s.at("}")
}

// skipSpace moves past spaces and block comments.
func (s *scanner) skipSpace() error {
	for {
		s.take(s.version.isSpace)
		open := s.off
		if !s.skip("/*") {
			return nil
		}
		for depth := 1; depth > 0; {
			switch {
			case s.atEnd():
				return s.errorAt(open, "this `/*` comment is never closed", "add `*/`, or put a glob in double quotes")
			case s.skip("/*"):
				depth++
			case s.skip("*/"):
				depth--
			default:
				s.off++
			}
		}
	}
}

// skipNodeSpace moves past the space within a node, where `\` continues a line.
func (s *scanner) skipNodeSpace() error {
	for {
		if err := s.skipSpace(); err != nil {
			return err
		}
		backslash := s.off
		if !s.skip(`\`) {
			return nil
		}
		if err := s.skipSpace(); err != nil {
			return err
		}
		if continued := s.skipLineEnd() || s.version == kdl2 && s.atEnd(); !continued {
			return s.errorAt(backslash, "outside a string, `\\` must end its line",
				"start a new line after it, or put the text in a raw string: `#\"...\"#`")
		}
	}
}

// skipLineSpace moves past the space between nodes.
func (s *scanner) skipLineSpace() error {
	for {
		if err := s.skipSpace(); err != nil {
			return err
		}
		if err := s.skipPadding(); err != nil || !s.skipLineEnd() {
			return err
		}
	}
}

// skipPadding moves past node space in the places where only KDL 2 allows it.
func (s *scanner) skipPadding() error {
	if s.version == kdl1 {
		return nil
	}
	return s.skipNodeSpace()
}

// skipSlashdash moves past `/-` and reports whether it was there to comment out what follows.
func (s *scanner) skipSlashdash() (found bool, err error) {
	start := s.off
	if !s.skip("/-") {
		return false, nil
	}
	if s.version == kdl1 {
		err = s.skipNodeSpace()
	} else {
		err = s.skipLineSpace()
	}
	if err == nil && (s.at("}") || s.skipNodeEnd()) {
		err = s.errorAt(start, "`/-` has nothing to comment out", "remove it")
	}
	return true, err
}
