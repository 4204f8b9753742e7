package component

import (
	"context"
	"net"
	"os/exec"
	"path/filepath"
	"sync"
)

// The keys that MinIO is started with. Moto takes any.
const (
	AWSAccessKey = "beaver-test-access"
	AWSSecretKey = "beaver-test-secret-key"
)

// Minio stands for S3.
var Minio = Conda("minio", "minio-server")

// Moto stands for SSM. Its package leaves out what its server needs.
var Moto Program = sync.OnceValues(func() (string, error) {
	if path, err := exec.LookPath("moto_server"); err == nil {
		return path, nil
	}
	dir, err := installOnce(filepath.Join("conda", "moto"), func(dir string) *exec.Cmd {
		return exec.Command("micromamba", "create", "--quiet", "--yes", "--prefix", dir,
			"--override-channels", "--channel", "conda-forge", "moto", "flask", "flask-cors")
	})
	return filepath.Join(dir, "bin", "moto_server"), err
})

// AWSEnv points an AWS client at one endpoint, and keeps it from looking anywhere else.
func AWSEnv(endpoint string) []string {
	return []string{
		"AWS_ENDPOINT_URL=" + endpoint, "AWS_ACCESS_KEY_ID=" + AWSAccessKey, "AWS_SECRET_ACCESS_KEY=" + AWSSecretKey,
		"AWS_EC2_METADATA_DISABLED=true", "AWS_SESSION_TOKEN=", "AWS_CONFIG_FILE=/dev/null", "AWS_SHARED_CREDENTIALS_FILE=/dev/null",
	}
}

// StartMoto runs moto's server on addr.
func StartMoto(ctx context.Context, dir, addr string) (*Process, error) {
	host, port, err := net.SplitHostPort(addr)
	if err != nil {
		return nil, err
	}
	cmd := Moto.Command(ctx, "-H", host, "-p", port)
	cmd.Env = append(cmd.Env, AWSEnv("http://"+addr)...)
	return Start(ctx, cmd, filepath.Join(dir, "moto.log"), Listens(addr))
}

// StartMinio runs a MinIO on addr, with no console and no check for updates.
func StartMinio(ctx context.Context, dir, addr string) (*Process, error) {
	console, err := FreeAddr()
	if err != nil {
		return nil, err
	}
	cmd := Minio.Command(ctx, "server", filepath.Join(dir, "data"), "--address", addr, "--console-address", console, "--certs-dir", filepath.Join(dir, "certs"))
	cmd.Env = append(cmd.Env, "MINIO_ROOT_USER="+AWSAccessKey, "MINIO_ROOT_PASSWORD="+AWSSecretKey, "MINIO_UPDATE=off", "MINIO_BROWSER=off", "HOME="+dir)
	return Start(ctx, cmd, filepath.Join(dir, "minio.log"), Answers("http://"+addr+"/minio/health/cluster"))
}
