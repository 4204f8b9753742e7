package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/store"
	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/vault"
	"github.com/mcp-beaver/mcp-beaver/engine/agent"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

const maxSecretBytes = 64 << 10

// PutSecret implements the admin API.
func (s *Service) PutSecret(ctx context.Context, request *beaverv1.PutSecretRequest) (*beaverv1.PutSecretResponse, error) {
	id, err := s.secretOwner(ctx, request.GetOwner())
	switch err = cmp.Or(err, checkKnown(request), s.checkDeclared(id)); {
	case err != nil:
		return nil, err
	case !agent.IsSecretName(request.GetName()): // It is not repeated: it may be NAME=value.
		return nil, invalid("a secret's name is up to 128 letters, digits, '.', '_' and '-'")
	case !slices.Contains(vault.Purposes, request.GetPurpose()):
		return nil, invalid("%.40q is not a purpose; choose from %s", request.GetPurpose(), strings.Join(vault.Purposes, ", "))
	case request.GetValue() == "" || len(request.GetValue()) > maxSecretBytes:
		return nil, invalid("a secret's value is 1 to %d bytes long", maxSecretBytes)
	}
	secret := &beaverv1.Secret{Owner: string(id), Name: request.GetName(), Purpose: request.GetPurpose(), Updated: timestamppb.Now()}
	_, delivery, err := s.commit(ctx, &beaverv1.StoreCommand{
		Audit: audit(ctx, "vault put", "", fmt.Sprintf("%s of %s, for %s", secret.GetName(), id, secret.GetPurpose())),
		Kind:  &beaverv1.StoreCommand_PutSecret{PutSecret: secret},
	}, map[string][]byte{store.SecretLabel(id, secret.GetName()): []byte(request.GetValue())})
	return &beaverv1.PutSecretResponse{Delivery: deliveryFor(ctx, delivery)}, err
}

// ListSecrets implements the admin API.
func (s *Service) ListSecrets(ctx context.Context, request *beaverv1.ListSecretsRequest) (*beaverv1.ListSecretsResponse, error) {
	id, err := s.secretOwner(ctx, request.GetOwner())
	if err != nil {
		return nil, err
	}
	secrets, err := s.Store.Secrets(id)
	if err != nil {
		return nil, s.failure(err)
	}
	return &beaverv1.ListSecretsResponse{Secrets: secrets}, nil
}

// RemoveSecret implements the admin API.
func (s *Service) RemoveSecret(ctx context.Context, request *beaverv1.RemoveSecretRequest) (*beaverv1.RemoveSecretResponse, error) {
	id, err := s.secretOwner(ctx, request.GetOwner())
	if err != nil {
		return nil, err
	}
	outcome, delivery, err := s.commit(ctx, &beaverv1.StoreCommand{
		Audit: audit(ctx, "vault rm", "", fmt.Sprintf("%s of %s", request.GetName(), id)),
		Kind:  &beaverv1.StoreCommand_RemoveSecret{RemoveSecret: &beaverv1.Secret{Owner: string(id), Name: request.GetName()}},
	}, nil)
	return &beaverv1.RemoveSecretResponse{Existed: !outcome.Unchanged, Delivery: deliveryFor(ctx, delivery)}, err
}

// RotateVaultKey implements the admin API.
func (s *Service) RotateVaultKey(ctx context.Context, _ *beaverv1.RotateVaultKeyRequest) (*beaverv1.RotateVaultKeyResponse, error) {
	resealed, err := s.Vault.Rotate(audit(ctx, "vault rotate", "", ""))
	if errors.Is(err, vault.ErrKeysGiven) {
		return nil, status.Error(codes.FailedPrecondition, err.Error())
	} else if err != nil {
		return nil, s.failure(err)
	}
	return &beaverv1.RotateVaultKeyResponse{Resealed: uint32(resealed)}, nil
}
