//go:build !(amd64 && goexperiment.simd)

package engine

func cpuKernel(Config) matrixKernel { return nil }
