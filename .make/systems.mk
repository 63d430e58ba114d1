# Tests against real schedulers, and against the schemas of the clouds.

# Only the protos and their reader are used, so no package's scripts run.
CLOUD_MODULES := build/clouds/node_modules
$(CLOUD_MODULES)/installed: | need-clouds
	npm install --prefix $(dir $(@D)) --ignore-scripts --no-package-lock --no-audit --no-fund \
		@google-cloud/batch@2.5.0 protobufjs@7.6.6
	@touch $@

.PHONY: test-clouds need-clouds
need-clouds:
	@$(PACKAGES) install test clouds

test-clouds: $(BUILD)/jsl $(CLOUD_MODULES)/installed | need-clouds
	JSL=$(abspath $<) NODE_MODULES=$(abspath $(CLOUD_MODULES)) \
		$(PYTHON) -m pytest -q -p no:cacheprovider tests/systems/test_cloud_documents.py

# Kubernetes' programs come from PATH, or else from conda-forge.
KUBERNETES := $(abspath build/kubernetes)
.PHONY: test-kubernetes
test-kubernetes: export PATH := $(PATH):$(KUBERNETES)/bin
test-kubernetes: $(BUILD)/jsl | need-test
	@which etcd kube-apiserver kube-controller-manager kubectl openssl > /dev/null || \
		micromamba create -qy -p $(KUBERNETES) -c conda-forge kubernetes-server kubernetes-client etcd openssl || \
		{ echo "Put etcd, kube-apiserver, kube-controller-manager, kubectl and openssl on PATH, or micromamba" >&2; exit 1; }
	JSL=$(abspath $<) PYTHONPATH=tests/e2e $(PYTHON) -m pytest -q -rs -p no:cacheprovider \
		tests/systems/test_kubernetes_cluster.py

# Each run has a Slurm of its own, so they can go side by side. The first three are sites that run the same tests.
SLURM_SITES := test-slurm-plain test-slurm-threads test-slurm-whole-nodes
SLURM_RUNS := $(SLURM_SITES) test-slurm-retry test-slurm-records test-slurm-forgetful test-slurm-accounting \
	test-slurm-import test-slurm-round-trip test-slurm-clusters test-slurm-verdicts
$(SLURM_SITES): SLURM_TESTS := real_slurm slurm_dependencies slurm_sweeps slurm_steps slurm_mpi
test-slurm-threads: SITE := --hyperthreads --user nobody --set MinJobAge=20 --set MaxArraySize=4 --set MpiDefault=pmix
test-slurm-whole-nodes: SITE := --whole-nodes
test-slurm-retry: SITE := --set JobRequeue=0 --set KillWait=10 --set PreemptType=preempt/partition_prio \
	--set PreemptMode=REQUEUE --set 'PartitionName=urgent Nodes=ALL PriorityTier=2'
test-slurm-retry: SLURM_TESTS := slurm_retry
test-slurm-records: SLURM_TESTS := slurm_resume slurm_records
test-slurm-forgetful: SITE := --set MinJobAge=2 --user nobody
test-slurm-accounting: SITE := --set MinJobAge=2 --accounting
test-slurm-forgetful test-slurm-accounting: SLURM_TESTS := slurm_resume
test-slurm-import: SITE := --set FirstJobId=50000 --four-gpus
test-slurm-import: SLURM_TESTS := slurm_import
test-slurm-round-trip: SITE := --controller-only tests/systems/declared-nodes.conf
test-slurm-round-trip: SLURM_TESTS := slurm_round_trip slurm_options
test-slurm-clusters: SITE := --set PrivateData=jobs
test-slurm-clusters: SLURM_TESTS := slurm_readers slurm_live slurm_checks slurm_submit slurm_cancel
test-slurm-verdicts: SITE := --controller-only tests/systems/verdicts.conf
test-slurm-verdicts: SLURM_TESTS := slurm_verdicts

.PHONY: test-slurm need-slurm $(SLURM_RUNS)
need-slurm: | need-test
	@$(PACKAGES) install slurm mpi

test-slurm: $(SLURM_RUNS)
$(SLURM_RUNS): $(BUILD)/jsl | need-slurm
	JSL=$(abspath $<) bash tests/systems/with-slurm.sh $(SITE) \
		$(PYTHON) -m pytest -q -p no:cacheprovider $(SLURM_TESTS:%=tests/systems/test_%.py)

# The first three use this instance, and the others start their own.
FLUX_TESTS := on_flux flux_mpi flux_dependencies flux_live flux_checks flux_verdicts \
	flux_scheduler flux_topology flux_envelopes flux_page flux_retry flux_records flux_stand_in flux_soak
.PHONY: test-flux
test-flux: all | need-test
	@if command -v flux > /dev/null; then \
		JSL=$(abspath $(BUILD)/jsl) PYTHONPATH=$(abspath tests/e2e) flux start --test-size=4 \
			$(PYTHON) -m pytest -q -rs -p no:cacheprovider $(FLUX_TESTS:%=tests/systems/test_%.py) < /dev/null; \
	else \
		echo 'test-flux: SKIPPED, and nothing was tested: `flux` is not on PATH'; \
	fi

# The test starts Slurm and Flux itself. Its docstring lists the variables that choose programs and systems.
.PHONY: test-same
test-same: $(BUILD)/jsl | need-test
	@$(PACKAGES) install slurm software
	JSL=$(abspath $<) PYTHONPATH=tests/e2e $(PYTHON) -m pytest -q -rs --show-capture=no -p no:cacheprovider \
		tests/systems/test_same_everywhere.py tests/systems/test_signals_everywhere.py \
		tests/systems/test_surroundings_everywhere.py tests/systems/test_software_everywhere.py tests/systems/test_sheets_everywhere.py
