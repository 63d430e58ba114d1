// Holds Google Batch jobs to the service's protos, offline:   node google_protos.js NODE_MODULES JOB.json...
// Prints each fault and exits with 1. It reads the message types only, and creates no client.
'use strict';
const fs = require('fs');
const path = require('path');

const [modules, ...files] = process.argv.slice(2);
const protobuf = require(path.resolve(modules, 'protobufjs'));
const root = protobuf.Root.fromJSON(require(path.resolve(modules, '@google-cloud/batch/build/protos/protos.json')));

function fault(place, text) {
    console.log(`${place}: ${text}`);
    process.exitCode = 1;
}

function isObject(value) {
    return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function hasBehavior(field, behavior) {
    return (field.options || {})['(google.api.field_behavior)'] === behavior;
}

function fitsScalar(field, value) {
    if (field.resolvedType instanceof protobuf.Enum) return Object.hasOwn(field.resolvedType.values, value);
    if (field.resolvedType) return /^\d+(\.\d{1,9})?s$/.test(value);
    if (/int(32|64)$/.test(field.type)) return /^-?\d+$/.test(value);
    return typeof value === {string: 'string', bool: 'boolean'}[field.type];
}

function checkValue(field, value, place) {
    if (field.resolvedType instanceof protobuf.Type && field.resolvedType.fullName !== '.google.protobuf.Duration')
        checkMessage(field.resolvedType, value, place);
    else if (!fitsScalar(field, value))
        fault(place, `${JSON.stringify(value)} is no ${field.type}`);
}

function checkField(field, value, place) {
    field.resolve();
    if (hasBehavior(field, 'OUTPUT_ONLY')) fault(place, 'is output only');
    else if (!field.repeated && !field.map) checkValue(field, value, place);
    else if (field.map ? !isObject(value) : !Array.isArray(value)) fault(place, 'is the wrong kind of collection');
    else for (const [key, item] of Object.entries(value)) checkValue(field, item, `${place}[${key}]`);
}

function checkMessage(type, message, place) {
    if (!isObject(message)) return fault(place, `is no ${type.name}`);
    for (const [key, value] of Object.entries(message)) {
        if (Object.hasOwn(type.fields, key)) checkField(type.fields[key], value, `${place}.${key}`);
        else fault(place, `${type.name} has no field ${key}`);
    }
    for (const field of type.fieldsArray)
        if (hasBehavior(field, 'REQUIRED') && !(field.name in message)) fault(place, `${field.name} is required`);
    for (const choice of type.oneofsArray)
        if (choice.oneof.filter((key) => key in message).length > 1) fault(place, `has more than one ${choice.name}`);
}

for (const file of files)
    checkMessage(root.lookupType('google.cloud.batch.v1.Job'), JSON.parse(fs.readFileSync(file, 'utf8')), file);
