// Package acceptance holds only tests. They serve a policy in front of a recording
// upstream, and look at what a caller gets and at what the upstream is sent.
package acceptance
