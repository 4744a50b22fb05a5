// Command flux reconciles one Kustomization with Flux's own apply library.
//
// It reads {"kustomization": ..., "objects": [...]} from standard input, where the objects are what
// kustomize would have built, and writes the new inventory. It reaches the server that KUBECONFIG
// names. If the library gives up, it says why and exits with status 1; any other fault is status 2.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"time"

	"github.com/fluxcd/cli-utils/pkg/kstatus/polling"
	"github.com/fluxcd/cli-utils/pkg/object"
	"github.com/fluxcd/pkg/ssa"
	"github.com/fluxcd/pkg/ssa/normalize"
	"github.com/fluxcd/pkg/ssa/utils"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	controller = "kustomize-controller"
	group      = "kustomize.toolkit.fluxcd.io"
)

type entry struct {
	ID      string `json:"id"`
	Version string `json:"v"`
}

type inventory struct {
	Entries []entry `json:"entries"`
}

// kustomization has the fields of a Kustomization that bear on applying and pruning.
type kustomization struct {
	Metadata struct{ Name, Namespace string }
	Spec     struct {
		Prune, Force   bool
		CommonMetadata *struct{ Labels, Annotations map[string]string }
	}
	Status struct{ Inventory inventory }
}

func main() {
	var input struct {
		Kustomization kustomization
		Objects       []*unstructured.Unstructured
	}
	exitOn(json.NewDecoder(os.Stdin).Decode(&input), 2)
	manager, err := connect()
	exitOn(err, 2)

	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	applied, err := apply(ctx, manager, input.Kustomization, input.Objects)
	exitOn(err, 1)
	if input.Kustomization.Spec.Prune {
		exitOn(prune(ctx, manager, input.Kustomization, applied), 1)
	}
	exitOn(json.NewEncoder(os.Stdout).Encode(applied), 2)
}

func exitOn(err error, status int) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(status)
	}
}

func connect() (*ssa.ResourceManager, error) {
	file, err := clientcmd.LoadFromFile(os.Getenv("KUBECONFIG"))
	if err != nil {
		return nil, err
	}
	config, err := clientcmd.NewDefaultClientConfig(*file, nil).ClientConfig()
	if err != nil {
		return nil, err
	}
	config.QPS = -1
	config.WarningHandler = rest.NoWarnings{}
	server, err := client.New(config, client.Options{})
	if err != nil {
		return nil, err
	}
	poller := polling.NewStatusPoller(server, server.RESTMapper(), polling.Options{})
	return ssa.NewResourceManager(server, poller, ssa.Owner{Field: controller, Group: group}), nil
}

// apply has the steps and the settings of KustomizationReconciler.apply, with the controller's
// flags at their defaults.
func apply(
	ctx context.Context, manager *ssa.ResourceManager, owner kustomization, objects []*unstructured.Unstructured,
) (inventory, error) {
	applied := inventory{Entries: []entry{}}
	manager.SetOwnerLabels(objects, owner.Metadata.Name, owner.Metadata.Namespace)
	if err := normalize.UnstructuredList(objects); err != nil {
		return applied, err
	}
	if common := owner.Spec.CommonMetadata; common != nil {
		utils.SetCommonMetadata(objects, common.Labels, common.Annotations)
	}

	changes, err := manager.ApplyAllStaged(ctx, objects, ssa.ApplyOptions{
		Force:                owner.Spec.Force,
		ForceSelector:        map[string]string{group + "/force": "enabled"},
		ExclusionSelector:    map[string]string{group + "/reconcile": "disabled", group + "/ssa": "Ignore"},
		IfNotPresentSelector: map[string]string{group + "/ssa": "IfNotPresent"},
		WaitInterval:         100 * time.Millisecond,
		WaitTimeout:          30 * time.Second,
		Cleanup: ssa.ApplyCleanupOptions{
			Exclusions: map[string]string{group + "/ssa": "Merge"},
			Labels:     []string{"fluxcd.io/sync-gc-mark"},
			Annotations: []string{
				"kubectl.kubernetes.io/last-applied-configuration", group + "/checksum", "fluxcd.io/sync-checksum",
			},
			FieldManagers: []ssa.FieldManager{
				{Name: "kubectl", OperationType: metav1.ManagedFieldsOperationApply},
				{Name: "kubectl", OperationType: metav1.ManagedFieldsOperationUpdate},
				{Name: "before-first-apply", OperationType: metav1.ManagedFieldsOperationUpdate},
				{Name: controller, OperationType: metav1.ManagedFieldsOperationUpdate},
			},
		},
	})
	if err != nil {
		return applied, err
	}
	for _, change := range changes.Entries {
		applied.Entries = append(applied.Entries, entry{change.ObjMetadata.String(), change.GroupVersion})
	}
	return applied, nil
}

// prune deletes what the old inventory has and the new one lacks, as KustomizationReconciler.prune does.
func prune(ctx context.Context, manager *ssa.ResourceManager, owner kustomization, applied inventory) error {
	wanted := map[string]bool{}
	for _, current := range applied.Entries {
		wanted[current.ID] = true
	}
	var stale []*unstructured.Unstructured
	for _, old := range owner.Status.Inventory.Entries {
		if wanted[old.ID] {
			continue
		}
		id, err := object.ParseObjMetadata(old.ID)
		if err != nil {
			return err
		}
		target := &unstructured.Unstructured{}
		target.SetGroupVersionKind(schema.GroupVersionKind{Group: id.GroupKind.Group, Version: old.Version, Kind: id.GroupKind.Kind})
		target.SetNamespace(id.Namespace)
		target.SetName(id.Name)
		stale = append(stale, target)
	}
	_, err := manager.DeleteAll(ctx, stale, ssa.DeleteOptions{
		PropagationPolicy: metav1.DeletePropagationBackground,
		Inclusions:        manager.GetOwnerLabels(owner.Metadata.Name, owner.Metadata.Namespace),
		Exclusions: map[string]string{
			group + "/prune": "disabled", group + "/reconcile": "disabled", group + "/ssa": "Ignore",
		},
	})
	return err
}
