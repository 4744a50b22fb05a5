apiVersion: v2
name: shop
description: A small web shop, for trying `kubedelta helm`
version: 0.1.0
appVersion: "1.4"
