package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/tools/clientcmd"
)

func benchMemory(ctx context.Context, b *bench) error {
	each := b.scaled(2500)
	resources := usedKinds * each
	c, err := startMockCluster(b.dir, usedKinds, each)
	if err != nil {
		return err
	}
	defer c.Close()
	ours, err := b.collectorMemory(ctx, c, resources)
	if err != nil {
		return err
	}
	stock, err := b.stockMemory(ctx, c, resources)
	if err != nil {
		return err
	}
	b.report(figure{
		work: fmt.Sprintf("Collector's peak with %d resources", resources), got: size(ours.peak),
		against: "stock informers", baseline: size(stock.peak), must: 0.2, aim: 0.1,
	})
	return nil
}

func (b *bench) collectorMemory(ctx context.Context, c *mockCluster, resources int) (memory, error) {
	w, err := b.watch(ctx, c, "data")
	if err != nil {
		return memory{}, err
	}
	defer w.stop()
	if err := w.published(ctx, resources); err != nil {
		return memory{}, err
	}
	return w.collector.resting()
}

// stockFlag makes this program a process that holds nothing but stock informers.
const stockFlag = "--be-stock-informers"

func (b *bench) stockMemory(ctx context.Context, c *mockCluster, resources int) (memory, error) {
	self, err := os.Executable()
	if err != nil {
		return memory{}, err
	}
	cmd := exec.CommandContext(ctx, self, stockFlag, c.kubeconfig)
	if _, err := cmd.StdinPipe(); err != nil {
		return memory{}, err
	}
	said, err := cmd.StdoutPipe()
	if err != nil {
		return memory{}, err
	}
	d, err := launch(ctx, cmd)
	if err != nil {
		return memory{}, err
	}
	defer d.stop()
	var held int
	if _, err := fmt.Fscanln(said, &held); err != nil || held != resources {
		d.stop()
		return memory{}, fmt.Errorf("the stock informers held %d of %d resources: %w",
			held, resources, context.Cause(d.alive))
	}
	return d.resting()
}

// beStockInformers prints how many resources they hold, and keeps those until its input ends.
func beStockInformers(kubeconfig string) error {
	cfg, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return err
	}
	client, err := dynamic.NewForConfig(cfg)
	if err != nil {
		return err
	}
	informers, held := dynamicinformer.NewDynamicSharedInformerFactory(client, 0), 0
	// One kind at a time, which keeps their peak as low as it can be.
	for kind := range usedKinds {
		informer := informers.ForResource(widgets(kind)).Informer()
		informers.Start(nil)
		informers.WaitForCacheSync(nil)
		held += len(informer.GetStore().ListKeys())
	}
	fmt.Println(held)
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}
