# Packaging. Both targets need only Go, and write into dist/.

VERSION ?= $(or $(patsubst v%,%,$(shell git describe --tags --always --dirty 2>/dev/null)),dev)

.PHONY: image release

image:
	go run ./deploy/release image --version '$(VERSION)' $(IMAGEFLAGS)

release:
	go run ./deploy/release archives --version '$(VERSION)' $(RELEASEFLAGS)
