//! A token whose webhook is a receiver on loopback.

use std::{
    collections::HashSet,
    sync::{Arc, Mutex},
};

use axum::{Json, Router, http::StatusCode};
use reqwest::Method;
use serde_json::{Value, json};

use crate::rig::Rig;

pub struct Webhook {
    pub token: String,
    /// The ids of the jobs that it was told had succeeded.
    heard: Arc<Mutex<HashSet<String>>>,
}

impl Webhook {
    /// It refuses one notice in five.
    pub async fn start(rig: &Rig) -> Self {
        let heard = Arc::<Mutex<HashSet<String>>>::default();
        let record = heard.clone();
        let receive = async move |Json(notice): Json<Value>| {
            if notice["type"] != "job.succeeded" || fastrand::u8(..5) == 0 {
                return StatusCode::SERVICE_UNAVAILABLE;
            }
            record.lock().unwrap().insert(notice["data"]["id"].as_str().unwrap().into());
            StatusCode::NO_CONTENT
        };
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, Router::new().fallback(receive)).into_future());

        let wanted = json!({ "name": "listener", "role": "submitter", "kinds": ["probe"], "webhook": url });
        let created = rig.request(Method::POST, "/api/tokens").json(&wanted).send().await.unwrap();
        let created: Value = created.error_for_status().unwrap().json().await.unwrap();
        Self { token: created["token"].as_str().unwrap().into(), heard }
    }

    pub fn has_heard_of(&self, id: &str) -> bool {
        self.heard.lock().unwrap().contains(id)
    }
}
