package control

import (
	"errors"
	"fmt"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// Explain words a failed call for a person. Other errors pass as they are.
func Explain(err error) error {
	failure, isStatus := status.FromError(err)
	if err == nil || !isStatus {
		return err
	}
	message := failure.Message()
	switch {
	case failure.Code() != codes.Unavailable:
	case strings.Contains(message, "x509:"):
		return fmt.Errorf("the control plane's certificate is not trusted; give its ca.pem with --ca-file, and any other name for it with its --tls-name (%s)", message)
	case strings.Contains(message, "server preface"):
		return fmt.Errorf("this is no control plane's gRPC address, or it uses TLS and needs --ca-file (%s)", message)
	case strings.Contains(message, "connection error"):
		return fmt.Errorf("the control plane cannot be reached; --control gives its address (%s)", message)
	}
	return errors.New(message)
}
