// Command operator is a controller-runtime operator with classic bugs, each beside its fix.
// The live tests run it against a real control plane; see docs/testing.md.
package main

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	coordination "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

// A loop runs as fast as its client allows, and the tests run several on a small machine.
const requestsPerSecond = 8

type options struct {
	bug            string
	fixed          bool
	leaderElect    bool
	namespace      string
	pod            string
	fieldManager   string
	metricsAddress string
}

var bugs = map[string]func(context.Context, ctrl.Manager, options) error{
	"stale-retry":          setUpStaleRetry,
	"shared-status":        setUpSharedStatus,
	"evicted-leader":       setUpEvictedLeader,
	"mirrored-status":      setUpMirroredStatus,
	"degraded-by-conflict": setUpDegradedByConflict,
	"many-objects":         setUpManyObjects,
	"slow-pass":            setUpSlowPass,
	"requeue-at-once":      setUpRequeueAtOnce,
}

func main() {
	var opts options
	var logging zap.Options
	flag.StringVar(&opts.bug, "bug", "", fmt.Sprint("one of ", slices.Sorted(maps.Keys(bugs))))
	flag.BoolVar(&opts.fixed, "fixed", false, "run the bug's fix instead")
	flag.BoolVar(&opts.leaderElect, "leader-elect", false, "elect a leader with a Lease, as healthy operators do")
	flag.StringVar(&opts.namespace, "namespace", "default", "the one namespace to work in")
	flag.StringVar(&opts.pod, "pod", "", "the Pod that this process stands for")
	flag.StringVar(&opts.fieldManager, "field-manager", "manager", "the name under which writes are recorded")
	flag.StringVar(&opts.metricsAddress, "metrics-bind-address", "0", "where to serve /metrics; 0 for nowhere")
	logging.BindFlags(flag.CommandLine)
	flag.Parse()
	if bugs[opts.bug] == nil {
		flag.Usage()
		os.Exit(2)
	}

	ctrl.SetLogger(zap.New(zap.UseFlagOptions(&logging)))
	if err := run(ctrl.SetupSignalHandler(), opts); err != nil {
		ctrl.Log.Error(err, "Exiting")
		os.Exit(1)
	}
}

func run(ctx context.Context, opts options) error {
	config, err := ctrl.GetConfig()
	if err != nil {
		return err
	}
	config.UserAgent = opts.fieldManager + "/v1"
	config.QPS, config.Burst = requestsPerSecond, requestsPerSecond

	lease, err := newLease(config, opts)
	if err != nil {
		return err
	}
	manager, err := ctrl.NewManager(config, ctrl.Options{
		Scheme:  newScheme(),
		Cache:   cache.Options{DefaultNamespaces: map[string]cache.Config{opts.namespace: {}}},
		Metrics: metrics.Options{BindAddress: opts.metricsAddress},

		LeaderElection:                      opts.leaderElect,
		LeaderElectionResourceLockInterface: lease,
		// Twice the usual, so that a busy machine does not depose the leader.
		LeaseDuration: ptr.To(30 * time.Second),
		RenewDeadline: ptr.To(25 * time.Second),
	})
	if err != nil {
		return err
	}
	if err := bugs[opts.bug](ctx, manager, opts); err != nil {
		return err
	}
	return manager.Start(ctx)
}

// newLease names its holder after the Pod, where the default lock would use this machine's host name.
func newLease(config *rest.Config, opts options) (resourcelock.Interface, error) {
	api, err := coordination.NewForConfig(config)
	return &resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Namespace: opts.namespace, Name: "widget-leader"},
		Client:     api,
		LockConfig: resourcelock.ResourceLockConfig{Identity: opts.pod + "_" + string(uuid.NewUUID())},
	}, err
}
