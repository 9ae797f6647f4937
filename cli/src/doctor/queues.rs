//! Tries each queue, and its poison queue.

use reportq_shared::{
    azure::{
        Account, AzureQueue, Cause,
        Operation::{self, Add, Delete, Depth, List, Receive, Update},
    },
    config::Config,
    policy::DEFAULT_QUEUE,
    services::open_queues,
    store::Store,
};

use super::Doctor;

impl Doctor<'_> {
    pub(super) async fn queues(
        &mut self,
        account: &Account,
        config: &Config,
        served: &[String],
        store: Option<&Store>,
    ) {
        let storage = &self.settings.shared.storage;
        let Some(service) = &account.queues else {
            if self.unless_fault("queue", open_queues(storage, account, config).await).is_some() {
                self.fine("queue", format!("embedded, in {}", storage.data_dir.display()));
            }
            return;
        };
        for (name, queue) in &config.queues {
            let (mut needed, mut for_the_dashboard) = (Vec::new(), Vec::new());
            if self.for_web {
                needed.push(Add);
                for_the_dashboard.push(Depth);
                for_the_dashboard.extend((name == DEFAULT_QUEUE).then_some(List));
            }
            if served.contains(name) {
                needed.extend([Receive, Update, Delete]);
            }
            // A trial would create a queue on demand.
            if needed.is_empty() || (queue.on_demand && !has_had_jobs(store, name).await) {
                continue;
            }
            let Some([work, poison]) = self.unless_fault("queue", service.pair(&queue.storage_name)) else { continue };
            if !self.queue("queue", &work, &needed, &for_the_dashboard).await {
                return;
            }
            // Web and worker both keep the poison queue in step.
            self.queue("poison", &poison, &[Add, Receive, Update, Delete, Depth], &[]).await;
            if name == DEFAULT_QUEUE
                && let Some(skew) = poison.skew().await
            {
                self.fault("clock", skew);
            }
        }
    }

    /// False when no request at all can work, which is then said once.
    async fn queue(&mut self, subject: &str, queue: &AzureQueue, needed: &[Operation], wanted: &[Operation]) -> bool {
        let mut works = Vec::new();
        for &operation in needed.iter().chain(wanted) {
            match queue.try_out(operation).await {
                Ok(()) => works.push(operation.name()),
                Err(failure) if wanted.contains(&operation) => {
                    self.note(subject, format!("the dashboard will show less: {failure}"));
                }
                Err(failure) => {
                    self.fault(subject, &failure);
                    if failure.cause != Cause::Denied {
                        return failure.cause == Cause::NotCreated;
                    }
                }
            }
        }
        if !works.is_empty() {
            self.fine(subject, format!("{}: {}", queue.describe(), works.join(", ")));
        }
        true
    }
}

async fn has_had_jobs(store: Option<&Store>, queue: &str) -> bool {
    let Some(store) = store else { return false };
    store.has_had_jobs(queue).await.unwrap_or(false)
}
