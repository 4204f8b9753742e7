package main

import (
	"encoding/json"
	"path"

	"github.com/opencontainers/go-digest"
	"github.com/opencontainers/image-spec/specs-go"
	v1 "github.com/opencontainers/image-spec/specs-go/v1"
)

var schemaVersion = specs.Versioned{SchemaVersion: 2}

// dockerManifest is what `docker load` reads, unless Docker keeps its images in containerd.
type dockerManifest struct {
	Config           string
	RepoTags, Layers []string
}

// layout gathers the files of an OCI image layout.
type layout struct{ files []file }

// writeImage writes one image, with an entry for each platform.
func (r *release) writeImage() error {
	var l layout
	var docker []dockerManifest
	name := "mcp-beaver:" + r.version
	index := v1.Index{Versioned: schemaVersion, MediaType: v1.MediaTypeImageIndex}
	for _, p := range r.platforms {
		manifest, err := r.addPlatform(&l, p)
		if err != nil {
			return err
		}
		entry := l.addBlob(manifest.MediaType, encode(manifest))
		entry.Platform = p.oci()
		index.Manifests = append(index.Manifests, entry)
		if docker == nil { // That form has room for one platform.
			docker = []dockerManifest{{blobPath(manifest.Config), []string{name}, []string{blobPath(manifest.Layers[0])}}}
		}
	}
	image := l.addBlob(index.MediaType, encode(index))
	image.Annotations = map[string]string{v1.AnnotationRefName: r.version, "io.containerd.image.name": "docker.io/library/" + name}
	l.add(v1.ImageIndexFile, encode(v1.Index{Versioned: schemaVersion, MediaType: v1.MediaTypeImageIndex, Manifests: []v1.Descriptor{image}}))
	l.add(v1.ImageLayoutFile, encode(v1.ImageLayout{Version: v1.ImageLayoutVersion}))
	l.add("manifest.json", encode(docker))

	archive, err := tarOf(l.files)
	if err != nil {
		return err
	}
	return r.write("mcp-beaver_"+r.version+".oci.tar", archive)
}

func (r *release) addPlatform(l *layout, p platform) (manifest v1.Manifest, _ error) {
	files, err := r.rootFS(p)
	if err != nil {
		return manifest, err
	}
	layer, err := tarOf(files)
	if err != nil {
		return manifest, err
	}
	image := v1.Image{
		Created: &fixedTime, Platform: *p.oci(), Config: runConfig,
		RootFS: v1.RootFS{Type: "layers", DiffIDs: []digest.Digest{digest.FromBytes(layer)}},
	}
	image.Config.Labels = map[string]string{
		v1.AnnotationSource: "https://" + repository, v1.AnnotationVersion: r.version, v1.AnnotationLicenses: "MIT",
	}
	return v1.Manifest{
		Versioned: schemaVersion, MediaType: v1.MediaTypeImageManifest,
		Config: l.addBlob(v1.MediaTypeImageConfig, encode(image)),
		Layers: []v1.Descriptor{l.addBlob(v1.MediaTypeImageLayerGzip, r.compress(layer))},
	}, nil
}

func (p platform) oci() *v1.Platform { return &v1.Platform{OS: p.OS, Architecture: p.Arch} }

func (l *layout) add(name string, content []byte) {
	l.files = append(l.files, file{name: name, mode: 0o644, content: content})
}

func (l *layout) addBlob(mediaType string, content []byte) v1.Descriptor {
	blob := v1.Descriptor{MediaType: mediaType, Digest: digest.FromBytes(content), Size: int64(len(content))}
	l.add(blobPath(blob), content)
	return blob
}

func blobPath(blob v1.Descriptor) string {
	return path.Join(v1.ImageBlobsDir, blob.Digest.Algorithm().String(), blob.Digest.Encoded())
}

// encode is for structs of plain fields, with which it cannot fail.
func encode[T any](value T) []byte {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return encoded
}
