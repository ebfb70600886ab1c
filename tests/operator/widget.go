package main

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

const group = "operator.example"

// Widget is the operator's one custom resource.
type Widget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              WidgetSpec   `json:"spec"`
	Status            WidgetStatus `json:"status,omitzero"`
}

type WidgetSpec struct {
	Image string `json:"image"`
	// Interval is the time between syncs with the backend.
	Interval metav1.Duration `json:"interval,omitzero"`
	// PeriodSeconds is the time between probes of the operand.
	PeriodSeconds int `json:"periodSeconds,omitempty"`
	// Paused makes the operator idle, so that its counters hold still.
	Paused bool `json:"paused,omitempty"`
}

type WidgetStatus struct {
	Image       string             `json:"image,omitempty"`
	LastUpdated string             `json:"lastUpdated,omitempty"`
	Conditions  []metav1.Condition `json:"conditions,omitempty"`
}

type WidgetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`
	Items           []Widget `json:"items"`
}

func (w *Widget) DeepCopy() *Widget {
	out := *w
	w.ObjectMeta.DeepCopyInto(&out.ObjectMeta)
	out.Status.Conditions = slices.Clone(w.Status.Conditions)
	return &out
}

func (w *Widget) DeepCopyObject() runtime.Object { return w.DeepCopy() }

func (l *WidgetList) DeepCopyObject() runtime.Object {
	out := &WidgetList{TypeMeta: l.TypeMeta, ListMeta: *l.ListMeta.DeepCopy()}
	for i := range l.Items {
		out.Items = append(out.Items, *l.Items[i].DeepCopy())
	}
	return out
}

// setCondition reports whether it changed anything.
func (w *Widget) setCondition(kind string, status metav1.ConditionStatus, reason, message string) bool {
	condition := metav1.Condition{Type: kind, Status: status, Reason: reason, Message: message}
	return meta.SetStatusCondition(&w.Status.Conditions, condition)
}

func newScheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(clientgoscheme.AddToScheme(scheme))
	version := schema.GroupVersion{Group: group, Version: "v1"}
	scheme.AddKnownTypes(version, &Widget{}, &WidgetList{})
	metav1.AddToGroupVersion(scheme, version)
	return scheme
}

type widgetReconciler func(context.Context, client.Client, *Widget) error

// addController calls step for each event of a Widget that is not paused.
func addController(manager ctrl.Manager, name string, step widgetReconciler, filters ...predicate.Predicate) error {
	once := func(ctx context.Context, api client.Client, widget *Widget) (ctrl.Result, error) {
		return ctrl.Result{}, step(ctx, api, widget)
	}
	return addRequeueingController(manager, name, once, filters...)
}

type requeueingStep func(context.Context, client.Client, *Widget) (ctrl.Result, error)

// addRequeueingController also calls step again when its result asks for that.
func addRequeueingController(manager ctrl.Manager, name string, step requeueingStep, filters ...predicate.Predicate) error {
	api := manager.GetClient()
	return ctrl.NewControllerManagedBy(manager).
		Named(name).
		For(&Widget{}).
		WithEventFilter(predicate.And(filters...)).
		Complete(reconcile.AsReconciler(api, skipPaused{api, step}))
}

type skipPaused struct {
	api  client.Client
	step requeueingStep
}

func (r skipPaused) Reconcile(ctx context.Context, widget *Widget) (ctrl.Result, error) {
	if widget.Spec.Paused {
		return ctrl.Result{}, nil
	}
	return r.step(ctx, r.api, widget)
}
