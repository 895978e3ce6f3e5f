package kubernetes

import "slices"

// pod is what a fleet reads of a Pod.
type pod struct {
	Metadata struct {
		Name              string            `json:"name"`
		Labels            map[string]string `json:"labels"`
		Annotations       map[string]string `json:"annotations"`
		DeletionTimestamp string            `json:"deletionTimestamp"`
		OwnerReferences   []owner           `json:"ownerReferences"`
	} `json:"metadata"`
	Status struct {
		Phase          string      `json:"phase"`
		Conditions     []condition `json:"conditions"`
		InitContainers []container `json:"initContainerStatuses"`
		Containers     []container `json:"containerStatuses"`
	} `json:"status"`
}

type owner struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

type condition struct {
	Type   string `json:"type"`
	Status string `json:"status"`
}

type container struct {
	State struct {
		Waiting struct {
			Reason string `json:"reason"`
		} `json:"waiting"`
	} `json:"state"`
}

func (p *pod) template() string { return p.Metadata.Labels["pod-template-hash"] }

// belongsTo tells a Deployment's pods from others with the same labels, such as a canary's.
func (p *pod) belongsTo(deployment string) bool {
	return slices.Contains(p.Metadata.OwnerReferences, owner{"ReplicaSet", deployment + "-" + p.template()})
}

func (p *pod) isOver() bool {
	return p.Metadata.DeletionTimestamp != "" || p.Status.Phase == "Succeeded" || p.Status.Phase == "Failed"
}

func (p *pod) isReady() bool { return slices.Contains(p.Status.Conditions, condition{"Ready", "True"}) }

func (p *pod) isChosen() bool { return p.Metadata.Annotations[deletionCost] == lowestCost }

// problem says why a pod's containers fail. Waiting for a node is none, since the cluster may be adding one.
func (p *pod) problem() string {
	for _, c := range slices.Concat(p.Status.InitContainers, p.Status.Containers) {
		if reason := c.State.Waiting.Reason; reason != "" && reason != "ContainerCreating" && reason != "PodInitializing" {
			return "is in " + reason
		}
	}
	return ""
}
