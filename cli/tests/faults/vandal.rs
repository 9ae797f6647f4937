//! What happens to a deployment's services behind ReportQ's back.

use std::path::PathBuf;

use object_store::azure::{AzureAccessKey, AzureAuthorizer, AzureCredential};
use reportq_testkit::{AZURITE_KEY, until};
use reqwest::Method;
use sqlx::{Connection, SqliteConnection};

use crate::rig::Rig;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Service {
    Queue,
    Database,
    Files,
}

/// A service that is down until this is ended.
#[must_use]
pub struct Outage {
    service: Service,
    lock: Option<SqliteConnection>,
}

impl Rig {
    /// Azurite answers 503, PostgreSQL crashes, a SQLite file is locked, and a folder goes missing.
    pub async fn take_down(&self, service: Service) -> Outage {
        let mut lock = None;
        match (service, &self.queue_proxy, &self.blob_proxy, &self.postgres) {
            (Service::Queue, Some(proxy), ..) | (Service::Files, _, Some(proxy), _) => proxy.go_down(),
            (Service::Database, .., Some(postgres)) => postgres.crash(),
            (Service::Queue, ..) => lock = Some(self.on_sqlite("queue.db", "BEGIN IMMEDIATE").await),
            (Service::Database, ..) => lock = Some(self.on_sqlite("jobs.db", "BEGIN IMMEDIATE").await),
            (Service::Files, ..) => std::fs::rename(self.folder(), self.folder().with_extension("away")).unwrap(),
        }
        Outage { service, lock }
    }

    pub async fn bring_back(&self, outage: Outage) {
        match (outage.lock, outage.service, &self.queue_proxy, &self.blob_proxy) {
            (Some(lock), ..) => lock.close().await.unwrap(),
            (_, Service::Queue, Some(proxy), _) | (_, Service::Files, _, Some(proxy)) => proxy.heal(),
            (_, Service::Files, ..) => std::fs::rename(self.folder().with_extension("away"), self.folder()).unwrap(),
            _ => {
                self.postgres.as_ref().unwrap().resume(&[]);
                until("the database", async || self.services.store.check().await.ok()).await;
            }
        }
    }

    /// Removes every message of the work queue, the hidden ones too.
    pub async fn clear_queue(&self) {
        self.clear("reports").await;
    }

    pub async fn clear(&self, queue: &str) {
        if self.azurite.is_some() {
            assert_eq!(self.on_azurite(Method::DELETE, &format!("{queue}/messages"), "").await, 204);
        } else {
            self.on_sqlite("queue.db", &format!(r#"DELETE FROM "queue:{queue}""#)).await;
        }
    }

    /// Puts a message on one of Azurite's queues, and waits until it has expired.
    pub async fn let_expire(&self, queue: &str, text: &str) {
        let xml = format!("<QueueMessage><MessageText>{text}</MessageText></QueueMessage>");
        assert_eq!(self.on_azurite(Method::POST, &format!("{queue}/messages?messagettl=1"), &xml).await, 201);
        tokio::time::sleep(std::time::Duration::from_secs(2)).await;
    }

    /// Sends a signed request straight to Azurite's queue service, and returns the status.
    pub async fn on_azurite(&self, method: Method, path: &str, body: &str) -> u16 {
        let url = format!("http://127.0.0.1:{}/devstoreaccount1/{path}", self.azurite.as_ref().unwrap().queue_port);
        let request = hyper::Request::builder().method(&method).uri(&url).header("content-length", body.len());
        let mut request = request.body(body.to_owned().into()).unwrap();
        let key = AzureCredential::AccessKey(AzureAccessKey::try_new(AZURITE_KEY).unwrap());
        AzureAuthorizer::new(&key, "devstoreaccount1").try_authorize(&mut request).unwrap();
        let signed = self.http.request(method, url).headers(request.headers().clone()).body(body.to_owned());
        signed.send().await.unwrap().status().as_u16()
    }

    /// The embedded file store.
    pub fn folder(&self) -> PathBuf {
        self.data_dir().join("files")
    }

    async fn on_sqlite(&self, file: &str, script: &str) -> SqliteConnection {
        reportq_testkit::on_sqlite(&self.data_dir().join(file), script).await
    }
}
