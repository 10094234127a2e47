BEGIN TRANSACTION;
CREATE TABLE "accelerator_requests" (
	id INTEGER NOT NULL, 
	uuid VARCHAR(36) NOT NULL, 
	project_id VARCHAR(255), 
	profile_id INTEGER NOT NULL, 
	group_index INTEGER NOT NULL, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME, 
	unbound_at DATETIME, delete_due BOOLEAN DEFAULT 0 NOT NULL, profile_version INTEGER DEFAULT '0' NOT NULL, 
	PRIMARY KEY (id), 
	CONSTRAINT fk_accelerator_requests_profile_id FOREIGN KEY(profile_id) REFERENCES device_profiles (id), 
	CONSTRAINT uniq_accelerator_requests0uuid UNIQUE (uuid)
);
INSERT INTO "accelerator_requests" VALUES(1,'1b9ac78f-4b18-4980-b548-f89535509a26',NULL,1,0,'2027-01-02 19:13:26.000000',NULL,NULL,0,0);
INSERT INTO "accelerator_requests" VALUES(2,'9291650a-8cf7-4a37-98fc-70cce893a725',NULL,2,0,'2027-01-02 19:13:27.000000',NULL,NULL,0,0);
INSERT INTO "accelerator_requests" VALUES(3,'4c331440-269b-4f8c-a29f-458294d5e521',NULL,3,0,'2027-01-02 19:13:28.000000',NULL,NULL,0,0);
INSERT INTO "accelerator_requests" VALUES(4,'c3575e0a-1329-4ab3-855f-1d54c3888cd6',NULL,3,0,'2027-01-02 19:13:28.000000',NULL,NULL,0,0);
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0003');
CREATE TABLE "attachments" (
	id INTEGER NOT NULL, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME, 
	uuid VARCHAR(36) NOT NULL, 
	request_id INTEGER, 
	device_id INTEGER, 
	pending VARCHAR(36), 
	unit INTEGER, 
	instance_uuid VARCHAR(36), 
	project_id VARCHAR(255), 
	hostname VARCHAR(255), 
	provider_uuid VARCHAR(36), 
	resource_class VARCHAR(255), 
	properties TEXT, 
	handle_type VARCHAR(255), 
	handle_uuid VARCHAR(36), 
	handle_address VARCHAR(255), 
	mdev_type VARCHAR(255), 
	physical_network VARCHAR(255), 
	companions TEXT, 
	start INTEGER, 
	device_uuid VARCHAR(36) NOT NULL, 
	device_name VARCHAR(512) NOT NULL, 
	identity VARCHAR(255) NOT NULL, 
	model VARCHAR(512), 
	serial VARCHAR(255), 
	path VARCHAR(255), 
	keeps_data BOOLEAN NOT NULL, 
	needs_cleaning BOOLEAN NOT NULL, 
	unallocated BOOLEAN NOT NULL, 
	domainless_since DATETIME, 
	card_left BOOLEAN NOT NULL, 
	bound_at DATETIME, 
	unbound_at DATETIME, 
	audited_at DATETIME, 
	ended_at DATETIME, ordered BOOLEAN DEFAULT 0 NOT NULL, failure TEXT, product VARCHAR(255), vgpu_type VARCHAR(255), unmanaged BOOLEAN DEFAULT 0 NOT NULL, from_allocation BOOLEAN DEFAULT 0 NOT NULL, migration_uuid VARCHAR(36), claimed_node INTEGER, profile_version INTEGER, 
	PRIMARY KEY (id), 
	CONSTRAINT uniq_attachments0device_id_unit UNIQUE (device_id, unit), 
	CONSTRAINT uniq_attachments0request_id UNIQUE (request_id), 
	CONSTRAINT uniq_attachments0uuid UNIQUE (uuid), 
	CONSTRAINT fk_attachments_device_id FOREIGN KEY(device_id) REFERENCES devices (id), 
	CONSTRAINT fk_attachments_request_id FOREIGN KEY(request_id) REFERENCES accelerator_requests (id)
);
INSERT INTO "attachments" VALUES(1,'2027-01-02 19:13:26.000000','2027-01-02 19:13:27.000000','69d0d3e8-c178-4236-9465-2ce47e9f60c4',1,6,NULL,0,'cc6d22bc-ab6e-4e21-a25f-ea25fae9bf16',NULL,'released-host','2838c117-8ec1-5052-9f70-5d76b45acd6d','PGPU','{}','PCI','bc965a7b-51c6-4148-9b50-0760fe3f96f0','0000:3b:00.0',NULL,NULL,'[]',NULL,'2838c117-8ec1-5052-9f70-5d76b45acd6d','gpu_0000:3b:00.0@released-host','10de:1eb8','NVIDIA T4',NULL,'0000:3b/00.0',0,0,0,NULL,0,'2027-01-02 19:13:27.000000',NULL,'2027-01-02 19:13:27.000000',NULL,0,NULL,'10de:1eb8',NULL,0,0,NULL,NULL,0);
INSERT INTO "attachments" VALUES(2,'2027-01-02 19:13:27.000000','2027-01-02 19:13:28.000000','d112d90d-00dd-4657-8c4a-7507ac17fe09',2,10,NULL,0,'94b20cdf-f160-4c4b-aeac-c50cfe7e2781',NULL,'released-host','8fb5f700-e610-5f43-84b1-f78a2614c8f3','VGPU','{}','MDEV','cdb991c4-381c-5295-8439-18cf0b40bf9c','0000:d8:00.0','nvidia-222',NULL,NULL,NULL,'8fb5f700-e610-5f43-84b1-f78a2614c8f3','gpu_0000:d8:00.0@released-host','10de:1eb8','NVIDIA T4',NULL,'0000:d8/00.0',0,0,0,NULL,0,'2027-01-02 19:13:28.000000',NULL,'2027-01-02 19:13:28.000000',NULL,0,NULL,'10de:1eb8','T4-4Q',0,0,NULL,NULL,0);
INSERT INTO "attachments" VALUES(3,'2027-01-02 19:13:28.000000','2027-01-02 19:13:28.000000','ebca28e7-8da8-4743-95b5-d71a2d58c13a',3,1,NULL,0,'0f7b6130-bd66-4f21-ba94-26a305ffe332',NULL,'released-host','7c37fcee-c6db-5358-b085-b933b7ce5fa0','CUSTOM_INFERENTIA','{}','PCI','1b3b2dcd-1212-4208-b2bd-7cbbd2a9965e','0000:00:1c.0',NULL,NULL,'[]',NULL,'388ef45b-5013-5c9b-8dd8-f4b9ebb21cdc','inferentia_0000:00:1c.0@released-host','1d0f:7064','AWS Inferentia',NULL,'0000:00/1c.0',0,0,0,NULL,0,'2027-01-02 19:13:28.000000',NULL,'2027-01-02 19:13:28.000000',NULL,0,NULL,'1d0f:7064',NULL,0,0,NULL,NULL,0);
INSERT INTO "attachments" VALUES(4,'2027-01-02 19:13:28.000000','2027-01-02 19:13:28.000000','dd8fe5a4-ec64-4940-89f9-18110cfd5bd0',4,2,NULL,0,'0f7b6130-bd66-4f21-ba94-26a305ffe332',NULL,'released-host','7c37fcee-c6db-5358-b085-b933b7ce5fa0','CUSTOM_INFERENTIA','{}','PCI','58f90dc8-212c-4b94-8e81-331ae58b767b','0000:00:1d.0',NULL,NULL,'[]',NULL,'4963f624-bb4f-5703-a22b-38f0c8f3168f','inferentia_0000:00:1d.0@released-host','1d0f:7064','AWS Inferentia',NULL,'0000:00/1d.0',0,0,0,NULL,0,'2027-01-02 19:13:28.000000',NULL,'2027-01-02 19:13:28.000000',NULL,0,NULL,'1d0f:7064',NULL,0,0,NULL,NULL,0);
CREATE TABLE attributes (
	id INTEGER NOT NULL, 
	uuid VARCHAR(36) NOT NULL, 
	device_id INTEGER NOT NULL, 
	by_operator BOOLEAN NOT NULL, 
	"key" VARCHAR(255) NOT NULL, 
	value TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME, 
	PRIMARY KEY (id), 
	CONSTRAINT fk_attributes_device_id FOREIGN KEY(device_id) REFERENCES devices (id) ON DELETE CASCADE, 
	CONSTRAINT uniq_attributes0device_id_by_operator_key UNIQUE (device_id, by_operator, "key"), 
	CONSTRAINT uniq_attributes0uuid UNIQUE (uuid)
);
INSERT INTO "attributes" VALUES(1,'a8814202-c541-4b24-a60c-f781c350d793',1,0,'cores','4','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(2,'39a9e5b4-9468-4d75-a8f4-408d6c89a2a4',1,0,'iommu_group','1448','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(3,'b5e27b43-f117-428b-92f1-1137881db70d',1,0,'memory_mib','8192','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(4,'8c9683f5-0987-47f5-bc2f-2672f9d75963',1,0,'pci_class','0880','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(5,'e44b3a10-63c2-464f-b3cd-60698a0ddcbd',1,0,'physical_path','0000:00/1c.0','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(6,'76d68941-0f5a-4d28-8d28-4cbf6eac47ce',1,0,'rc','CUSTOM_INFERENTIA','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(7,'ac9c3ea3-562e-4edd-b805-d4795b84a444',1,0,'trait0','CUSTOM_AWS_INF1','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(8,'e6db131b-2b6e-424f-85e9-40000dd157f2',1,0,'trait1','CUSTOM_AWS_NEURON','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(9,'ca2a3aa2-7db2-4dd9-b942-1e68d9422044',2,0,'cores','4','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(10,'771558f7-b5a9-4f89-a76a-215f8441537b',2,0,'iommu_group','1464','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(11,'3759ca71-9505-4b01-9943-dd0632879f7a',2,0,'memory_mib','8192','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(12,'0b2c3f9a-ecd3-41e5-a4c4-a71402bfbd60',2,0,'pci_class','0880','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(13,'7c37b6a9-0b02-4a67-bb90-8e1c96ce7154',2,0,'physical_path','0000:00/1d.0','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(14,'ffda31fc-29d7-4c5d-af5b-1e424a4b2a74',2,0,'rc','CUSTOM_INFERENTIA','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(15,'7e2e80b5-3d07-4359-80a3-1d5aff99007d',2,0,'trait0','CUSTOM_AWS_INF1','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(16,'a60201ec-a3ea-496f-ad94-f94e3ce96681',2,0,'trait1','CUSTOM_AWS_NEURON','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(17,'cc94806b-1155-404f-83a6-ce7787058b2a',3,0,'cores','4','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(18,'035d142f-9d42-4815-a736-6bca8146e2ac',3,0,'iommu_group','1480','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(19,'d9a832d0-9885-4f1c-9931-0257e82305d8',3,0,'memory_mib','8192','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(20,'6e05320f-b65f-4fd4-8039-13b4330225ee',3,0,'pci_class','0880','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(21,'54415f04-c433-4ff4-bdd6-d12ad5fde975',3,0,'physical_path','0000:00/1e.0','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(22,'aa6cdb9b-af3b-4b88-8e75-89068cab2dbc',3,0,'rc','CUSTOM_INFERENTIA','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(23,'fe3f591a-3c28-4fdb-aae8-efb6a5f65b8b',3,0,'trait0','CUSTOM_AWS_INF1','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(24,'fa6ba991-bb54-4293-a9e6-9af835cefdb5',3,0,'trait1','CUSTOM_AWS_NEURON','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(25,'57b0a1bb-9911-4c95-b74b-cf3ba21fe533',4,0,'cores','4','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(26,'4702cd12-d038-47f5-bdc3-f6c9fa985925',4,0,'iommu_group','1496','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(27,'3b2dae94-6c5b-492a-b00c-db3ae8e3c602',4,0,'memory_mib','8192','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(28,'ff0d2484-2e9f-4d6d-bf69-37b58cdf90f9',4,0,'pci_class','0880','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(29,'553c322e-1c9f-4166-b7f2-c02acef76158',4,0,'physical_path','0000:00/1f.0','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(30,'78925a5b-efce-40fe-959c-86c19d5727ff',4,0,'rc','CUSTOM_INFERENTIA','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(31,'e5384dc5-88f0-404c-b5f6-39f07a379991',4,0,'trait0','CUSTOM_AWS_INF1','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(32,'87141c3b-d4a7-4c3a-87bf-39f771d799f1',4,0,'trait1','CUSTOM_AWS_NEURON','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(33,'76638860-fde3-4ed3-adf1-2dd482ff05cc',5,0,'fpga_family','intel','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(34,'2c330e5d-edbd-492f-ae37-8bf9b7b2a746',5,0,'function_id','d8424dc4a4a3c413f89e433683f9040b','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(35,'ce96e229-b9ec-48e0-a7f8-fa87f3441628',5,0,'interface_id','69528db6eb31577a8c3668f9faa081f6','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(36,'3e12b150-d959-4f62-8a5f-9d569df2ba74',5,0,'iommu_group','99304','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(37,'66637467-ba18-4cd9-a6e6-b737837af957',5,0,'kernel_driver','dfl-pci','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(38,'ebe5e69d-4324-46b9-b863-8bdf173f167b',5,0,'management_address','0000:18:00.0','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(39,'80316057-9f9a-4ea1-8f32-137266137561',5,0,'pci_class','1200','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(40,'26d4f9c3-f61a-4932-ab50-35de726c006c',5,0,'physical_path','0000:18/00.0','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(41,'0b62cda4-60dd-4ec5-9e0b-393b8e697dec',5,0,'rc','FPGA','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(42,'74896109-0685-4a38-8fdd-c3368c62041a',5,0,'trait0','CUSTOM_FPGA_FUNCTION_ID_INTEL_D8424DC4A4A3C413F89E433683F9040B','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(43,'48abc41e-3af2-48e2-9af4-75b6754ee5c0',5,0,'trait1','CUSTOM_FPGA_INTEL','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(44,'e0d052fd-bf3f-4174-81a5-49fb381edcf5',5,0,'trait2','CUSTOM_FPGA_INTEL_PAC_ARRIA10','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(45,'6b3eb3c6-fde1-4d9d-a89e-5961f4e42d71',5,0,'trait3','CUSTOM_FPGA_PRODUCT_ID_09C4','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(46,'5f21f721-6ea5-4b14-9066-77a5c033aeff',5,0,'trait4','CUSTOM_FPGA_REGION_INTEL_69528DB6EB31577A8C3668F9FAA081F6','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(47,'9338e29b-2a02-4dd7-8e66-2ef63e34e809',6,0,'iommu_group','242664','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(48,'c07cdf08-5058-4e8d-ba4e-03fae19d1c1c',6,0,'pci_class','0302','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(49,'e52406f8-8ebe-479e-9c40-57f7ef48e6f2',6,0,'physical_path','0000:3b/00.0','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(50,'47d29f84-8f15-4613-a1a2-f6eb748bc7b8',6,0,'rc','PGPU','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(51,'4e28d14a-9694-4e6d-8033-5dd41049d511',6,0,'trait0','CUSTOM_GPU_NVIDIA','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(52,'db1825e1-22b8-49b0-9ba6-af49e3dc4960',6,0,'trait1','CUSTOM_NVIDIA_1EB8','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(53,'d192e6fe-d479-4202-8595-c8de31326b3c',6,0,'trait2','OWNER_CYBORG','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(54,'dc8ca2b9-2453-42d7-b708-b17477d6dba9',7,0,'iommu_group','386024','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(55,'9f08cbaa-f273-48d6-bff3-ff6de5ff32ae',7,0,'pci_class','0302','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(56,'7c864b09-d546-4b81-b7ca-d99ac6174559',7,0,'physical_path','0000:5e/00.0','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(57,'f7078fc6-3756-49bb-8463-290f40618993',7,0,'rc','PGPU','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(58,'36d9544c-72f7-42d7-adac-d0c1a6841c52',7,0,'trait0','CUSTOM_GPU_NVIDIA','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(59,'d55573aa-d9cc-48d0-b852-af5af4942327',7,0,'trait1','CUSTOM_NVIDIA_1EB8','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(60,'dfb6c718-2ff4-49f7-a677-4fa5d63be051',7,0,'trait2','OWNER_CYBORG','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(61,'8996e981-462d-4f02-b04f-2bca8fe898a5',8,0,'iommu_group','549864','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(62,'d73878b2-37d8-4072-a310-22928e312d09',8,0,'pci_class','0302','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(63,'fb9e0a6c-19b6-48f7-9329-26abc660d976',8,0,'physical_path','0000:86/00.0','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(64,'fdefade0-48de-4a4a-8745-ca2f9bf8c925',8,0,'rc','PGPU','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(65,'aa352447-a037-4efc-bf68-1e9f64a5a309',8,0,'trait0','CUSTOM_GPU_NVIDIA','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(66,'e2b61758-aaf0-45cd-8fe8-d228d34eb355',8,0,'trait1','CUSTOM_NVIDIA_1EB8','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(67,'c6002c00-551f-482f-b8bb-2ef4a0c00e7c',8,0,'trait2','OWNER_CYBORG','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(68,'57f1d593-8ef6-46a3-9a87-02898d28f235',9,0,'iommu_group','717800','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(69,'8041b47d-be42-4e53-9479-8c04d666aa09',9,0,'pci_class','0302','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(70,'f5acad63-c92f-4790-be84-c719819cd089',9,0,'physical_path','0000:af/00.0','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(71,'006a39b7-27cc-467a-b393-f649bda337c0',9,0,'rc','PGPU','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(72,'5441cc7a-07d9-44c3-afc3-635683d8ecc6',9,0,'trait0','CUSTOM_GPU_NVIDIA','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(73,'2e06cc6c-1fc6-4e13-bb9d-0082081e4eb6',9,0,'trait1','CUSTOM_NVIDIA_1EB8','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(74,'4ed5fdea-8645-40d7-bd7a-9b4fc0edfa0a',9,0,'trait2','OWNER_CYBORG','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(75,'4f297f55-3ae8-44c3-9b64-eb9da538e58f',10,0,'iommu_group','885736','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(76,'55e741f7-56f5-42a6-a330-0776f748c669',10,0,'kernel_driver','nvidia','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(77,'34e069e0-12f8-4f9c-bc21-392805023e41',10,0,'pci_class','0302','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(78,'85a2b8a2-c728-408f-872e-470d955fb2b3',10,0,'physical_path','0000:d8/00.0','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(79,'10cf40bf-1b6b-438e-b422-751cd1d9ef75',10,0,'vgpu_name','GRID T4-4Q','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(80,'fbd92bac-b945-41fe-a4a1-3ee02023fda7',10,0,'vgpu_type','nvidia-222','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(81,'3f9de9ac-5a61-448a-8ed3-7f0a7faf9be1',10,0,'rc','VGPU','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(82,'66d36013-cd3a-46ac-9928-f27f62979e58',10,0,'trait0','CUSTOM_GPU_NVIDIA','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(83,'2d2a992b-ff07-408d-88dc-a0ceea0df0ad',10,0,'trait1','CUSTOM_NVIDIA_1EB8_T4_4Q','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(84,'4296d516-270d-49a2-b581-5eba657f5f4d',10,0,'trait2','OWNER_CYBORG','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(85,'12ae0e74-cf1d-456f-a1c9-49db2912f5ac',11,0,'busnum','2','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(86,'09711542-f0c0-46f4-8515-aecf5c2a1d29',11,0,'devnum','2','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(87,'76683796-53e9-499c-9c42-96fd92060325',11,0,'other_ids','18d1:9302','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(88,'0251ee11-6572-422a-84ca-f34376f503ee',11,0,'physical_path','0000:00/14.0/usb/1','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(89,'3c2ed903-7908-424e-b8ba-bf284d057c83',11,0,'speed_mbps','5000','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(90,'43c8a382-e863-4aa6-a471-8a05ec5c7523',11,0,'sysfs_name','2-1','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(91,'b8da9109-d068-4a03-a0d6-d94c32c6daad',11,0,'rc','CUSTOM_EDGE_TPU','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(92,'18253c72-c9e6-4773-a700-33fe97c2758f',11,0,'trait0','CUSTOM_USB_EDGE_TPU','2027-01-02 19:13:24.000000',NULL);
INSERT INTO "attributes" VALUES(93,'6a260e47-c8cd-4cae-a1b1-f956cc14523e',5,1,'trait_rack','CUSTOM_RACK_7','2027-01-02 19:13:25.000000',NULL);
CREATE TABLE charges (
	id INTEGER NOT NULL, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME, 
	attachment_uuid VARCHAR(36) NOT NULL, 
	instance_uuid VARCHAR(36), 
	project_id VARCHAR(255), 
	resource_class VARCHAR(255), 
	model VARCHAR(512), 
	product VARCHAR(255), 
	vgpu_type VARCHAR(255), 
	mdev_type VARCHAR(255), 
	device_uuid VARCHAR(36) NOT NULL, 
	device_name VARCHAR(512) NOT NULL, 
	serial VARCHAR(255), 
	began_at DATETIME NOT NULL, 
	ended_at DATETIME, 
	announced BOOLEAN NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "charges" VALUES(1,'2027-01-02 19:13:27.000000',NULL,'69d0d3e8-c178-4236-9465-2ce47e9f60c4','cc6d22bc-ab6e-4e21-a25f-ea25fae9bf16',NULL,'PGPU','NVIDIA T4','10de:1eb8',NULL,NULL,'2838c117-8ec1-5052-9f70-5d76b45acd6d','gpu_0000:3b:00.0@released-host',NULL,'2027-01-02 19:13:27.000000',NULL,0);
INSERT INTO "charges" VALUES(2,'2027-01-02 19:13:28.000000',NULL,'d112d90d-00dd-4657-8c4a-7507ac17fe09','94b20cdf-f160-4c4b-aeac-c50cfe7e2781',NULL,'VGPU','NVIDIA T4','10de:1eb8','T4-4Q','nvidia-222','8fb5f700-e610-5f43-84b1-f78a2614c8f3','gpu_0000:d8:00.0@released-host',NULL,'2027-01-02 19:13:28.000000',NULL,0);
INSERT INTO "charges" VALUES(3,'2027-01-02 19:13:28.000000',NULL,'ebca28e7-8da8-4743-95b5-d71a2d58c13a','0f7b6130-bd66-4f21-ba94-26a305ffe332',NULL,'CUSTOM_INFERENTIA','AWS Inferentia','1d0f:7064',NULL,NULL,'388ef45b-5013-5c9b-8dd8-f4b9ebb21cdc','inferentia_0000:00:1c.0@released-host',NULL,'2027-01-02 19:13:28.000000',NULL,0);
INSERT INTO "charges" VALUES(4,'2027-01-02 19:13:28.000000',NULL,'dd8fe5a4-ec64-4940-89f9-18110cfd5bd0','0f7b6130-bd66-4f21-ba94-26a305ffe332',NULL,'CUSTOM_INFERENTIA','AWS Inferentia','1d0f:7064',NULL,NULL,'4963f624-bb4f-5703-a22b-38f0c8f3168f','inferentia_0000:00:1d.0@released-host',NULL,'2027-01-02 19:13:28.000000',NULL,0);
CREATE TABLE device_profiles (
	id INTEGER NOT NULL, 
	uuid VARCHAR(36) NOT NULL, 
	name VARCHAR(255) NOT NULL, 
	description TEXT, 
	groups TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME, all_groups TEXT, 
	PRIMARY KEY (id), 
	CONSTRAINT uniq_device_profiles0name UNIQUE (name), 
	CONSTRAINT uniq_device_profiles0uuid UNIQUE (uuid)
);
INSERT INTO "device_profiles" VALUES(1,'1983e3a0-887d-4d87-85ba-1829104cb7b0','profile-b2b85207',NULL,'[{"resources:PGPU": "1"}]','2027-01-02 19:13:26.000000',NULL,NULL);
INSERT INTO "device_profiles" VALUES(2,'a796f93d-47ac-40de-8101-f03b29058a0b','profile-f0e000e1',NULL,'[{"resources:VGPU": "1"}]','2027-01-02 19:13:27.000000',NULL,NULL);
INSERT INTO "device_profiles" VALUES(3,'b3afcb48-e808-42da-9f40-c67135ea3c23','profile-23e53dfc',NULL,'[{"resources:CUSTOM_INFERENTIA": "2"}]','2027-01-02 19:13:28.000000',NULL,NULL);
CREATE TABLE devices (
	id INTEGER NOT NULL, 
	uuid VARCHAR(36) NOT NULL, 
	host_id INTEGER NOT NULL, 
	"key" VARCHAR(255) NOT NULL, 
	name VARCHAR(255) NOT NULL, 
	spec TEXT NOT NULL, 
	driver VARCHAR(255) NOT NULL, 
	kind VARCHAR(255) NOT NULL, 
	vendor_id VARCHAR(255) NOT NULL, 
	group_uuid VARCHAR(36), 
	holds TEXT NOT NULL, 
	state VARCHAR(16) NOT NULL, 
	shown_fault TEXT, 
	withhold_due VARCHAR(36), 
	programming TEXT, 
	programming_since DATETIME, 
	bitstream_id VARCHAR(36), 
	adopted_mdevs TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME, total INTEGER DEFAULT '1' NOT NULL, resource_class VARCHAR(255) DEFAULT '' NOT NULL, model_name VARCHAR(512) DEFAULT '' NOT NULL, health VARCHAR(16) DEFAULT '' NOT NULL, traits TEXT, blocked_units INTEGER DEFAULT '0' NOT NULL, tags TEXT, in_place BOOLEAN, next_spec TEXT, design_unknown BOOLEAN DEFAULT 0 NOT NULL, operators_class VARCHAR(255), stale_turns INTEGER DEFAULT '0' NOT NULL, revision INTEGER, unseen_since DATETIME, narrow_link BOOLEAN DEFAULT 0 NOT NULL, shape_classes TEXT, set_sizes TEXT, board_caveat TEXT, board_size INTEGER, facts TEXT, problems VARCHAR(255), problems_due_at DATETIME, product VARCHAR(255), vgpu_type VARCHAR(255), mdev_type VARCHAR(255), 
	PRIMARY KEY (id), 
	CONSTRAINT fk_devices_host_id FOREIGN KEY(host_id) REFERENCES hosts (id), 
	CONSTRAINT uniq_devices0host_id_key UNIQUE (host_id, "key"), 
	CONSTRAINT uniq_devices0host_id_name UNIQUE (host_id, name), 
	CONSTRAINT uniq_devices0uuid UNIQUE (uuid)
);
INSERT INTO "devices" VALUES(1,'388ef45b-5013-5c9b-8dd8-f4b9ebb21cdc',1,'pci:0000:00:1c.0','inferentia_0000:00:1c.0','{"driver": "inferentia", "bus": "pci", "address": "0000:00:1c.0", "kind": "AICHIP", "vendor_id": "1d0f", "product_id": "7064", "resource_class": "CUSTOM_INFERENTIA", "total": 1, "traits": ["CUSTOM_AWS_INF1", "CUSTOM_AWS_NEURON"], "numa_node": null, "model": "AWS Inferentia", "identity": "1d0f:7064", "serial": null, "path": "0000:00/1c.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": {"group": "inferentia_group0", "topology": "chain", "size": 4, "index": 0, "sets": [], "peers": null}, "handles": [{"type": "PCI", "address": "0000:00:1c.0", "mdev_type": null, "physical_network": null, "managed": true}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"cores": "4", "iommu_group": "1448", "memory_mib": "8192", "pci_class": "0880", "physical_path": "0000:00/1c.0"}, "host_use": null, "in_use": null, "keeps_data": null, "reuse_uncleaned": false, "driver_work": false, "release_erases": true, "companions": [], "board": null, "switches": [], "error_counts": {}, "shapes": [], "users": [], "open_mdevs": [], "cleaning": null, "cleaning_obstacle": null, "board_caveat": null, "precheck_stamp": null, "narrow_link": false, "vgpu_vfs": [], "unknown_total": null}','inferentia','AICHIP','1d0f','7c37fcee-c6db-5358-b085-b933b7ce5fa0','{}','available',NULL,NULL,NULL,NULL,NULL,'{}','2027-01-02 19:13:24.000000','2027-01-02 19:13:24.000000',1,'CUSTOM_INFERENTIA','AWS Inferentia','ok',' CUSTOM_AWS_INF1 CUSTOM_AWS_NEURON ',0,NULL,NULL,NULL,0,NULL,0,0,NULL,0,'','',NULL,NULL,NULL,NULL,NULL,'1d0f:7064',NULL,NULL);
INSERT INTO "devices" VALUES(2,'4963f624-bb4f-5703-a22b-38f0c8f3168f',1,'pci:0000:00:1d.0','inferentia_0000:00:1d.0','{"driver": "inferentia", "bus": "pci", "address": "0000:00:1d.0", "kind": "AICHIP", "vendor_id": "1d0f", "product_id": "7064", "resource_class": "CUSTOM_INFERENTIA", "total": 1, "traits": ["CUSTOM_AWS_INF1", "CUSTOM_AWS_NEURON"], "numa_node": null, "model": "AWS Inferentia", "identity": "1d0f:7064", "serial": null, "path": "0000:00/1d.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": {"group": "inferentia_group0", "topology": "chain", "size": 4, "index": 1, "sets": [], "peers": null}, "handles": [{"type": "PCI", "address": "0000:00:1d.0", "mdev_type": null, "physical_network": null, "managed": true}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"cores": "4", "iommu_group": "1464", "memory_mib": "8192", "pci_class": "0880", "physical_path": "0000:00/1d.0"}, "host_use": null, "in_use": null, "keeps_data": null, "reuse_uncleaned": false, "driver_work": false, "release_erases": true, "companions": [], "board": null, "switches": [], "error_counts": {}, "shapes": [], "users": [], "open_mdevs": [], "cleaning": null, "cleaning_obstacle": null, "board_caveat": null, "precheck_stamp": null, "narrow_link": false, "vgpu_vfs": [], "unknown_total": null}','inferentia','AICHIP','1d0f','7c37fcee-c6db-5358-b085-b933b7ce5fa0','{}','available',NULL,NULL,NULL,NULL,NULL,'{}','2027-01-02 19:13:24.000000','2027-01-02 19:13:28.000000',1,'CUSTOM_INFERENTIA','AWS Inferentia','ok',' CUSTOM_AWS_INF1 CUSTOM_AWS_NEURON ',0,NULL,NULL,NULL,0,NULL,0,1,NULL,0,'','',NULL,NULL,NULL,NULL,NULL,'1d0f:7064',NULL,NULL);
INSERT INTO "devices" VALUES(3,'579ca397-a987-526d-93a4-5bde5d375d23',1,'pci:0000:00:1e.0','inferentia_0000:00:1e.0','{"driver": "inferentia", "bus": "pci", "address": "0000:00:1e.0", "kind": "AICHIP", "vendor_id": "1d0f", "product_id": "7064", "resource_class": "CUSTOM_INFERENTIA", "total": 1, "traits": ["CUSTOM_AWS_INF1", "CUSTOM_AWS_NEURON"], "numa_node": null, "model": "AWS Inferentia", "identity": "1d0f:7064", "serial": null, "path": "0000:00/1e.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": {"group": "inferentia_group0", "topology": "chain", "size": 4, "index": 2, "sets": [], "peers": null}, "handles": [{"type": "PCI", "address": "0000:00:1e.0", "mdev_type": null, "physical_network": null, "managed": true}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"cores": "4", "iommu_group": "1480", "memory_mib": "8192", "pci_class": "0880", "physical_path": "0000:00/1e.0"}, "host_use": null, "in_use": null, "keeps_data": null, "reuse_uncleaned": false, "driver_work": false, "release_erases": true, "companions": [], "board": null, "switches": [], "error_counts": {}, "shapes": [], "users": [], "open_mdevs": [], "cleaning": null, "cleaning_obstacle": null, "board_caveat": null, "precheck_stamp": null, "narrow_link": false, "vgpu_vfs": [], "unknown_total": null}','inferentia','AICHIP','1d0f','7c37fcee-c6db-5358-b085-b933b7ce5fa0','{}','available',NULL,NULL,NULL,NULL,NULL,'{}','2027-01-02 19:13:24.000000','2027-01-02 19:13:24.000000',1,'CUSTOM_INFERENTIA','AWS Inferentia','ok',' CUSTOM_AWS_INF1 CUSTOM_AWS_NEURON ',0,NULL,NULL,NULL,0,NULL,0,0,NULL,0,'','',NULL,NULL,NULL,NULL,NULL,'1d0f:7064',NULL,NULL);
INSERT INTO "devices" VALUES(4,'85b945ee-b6d7-5990-b3e0-84984c4bdaac',1,'pci:0000:00:1f.0','inferentia_0000:00:1f.0','{"driver": "inferentia", "bus": "pci", "address": "0000:00:1f.0", "kind": "AICHIP", "vendor_id": "1d0f", "product_id": "7064", "resource_class": "CUSTOM_INFERENTIA", "total": 1, "traits": ["CUSTOM_AWS_INF1", "CUSTOM_AWS_NEURON"], "numa_node": null, "model": "AWS Inferentia", "identity": "1d0f:7064", "serial": null, "path": "0000:00/1f.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": {"group": "inferentia_group0", "topology": "chain", "size": 4, "index": 3, "sets": [], "peers": null}, "handles": [{"type": "PCI", "address": "0000:00:1f.0", "mdev_type": null, "physical_network": null, "managed": true}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"cores": "4", "iommu_group": "1496", "memory_mib": "8192", "pci_class": "0880", "physical_path": "0000:00/1f.0"}, "host_use": null, "in_use": null, "keeps_data": null, "reuse_uncleaned": false, "driver_work": false, "release_erases": true, "companions": [], "board": null, "switches": [], "error_counts": {}, "shapes": [], "users": [], "open_mdevs": [], "cleaning": null, "cleaning_obstacle": null, "board_caveat": null, "precheck_stamp": null, "narrow_link": false, "vgpu_vfs": [], "unknown_total": null}','inferentia','AICHIP','1d0f','7c37fcee-c6db-5358-b085-b933b7ce5fa0','{}','available',NULL,NULL,NULL,NULL,NULL,'{}','2027-01-02 19:13:24.000000','2027-01-02 19:13:24.000000',1,'CUSTOM_INFERENTIA','AWS Inferentia','ok',' CUSTOM_AWS_INF1 CUSTOM_AWS_NEURON ',0,NULL,NULL,NULL,0,NULL,0,0,NULL,0,'','',NULL,NULL,NULL,NULL,NULL,'1d0f:7064',NULL,NULL);
INSERT INTO "devices" VALUES(5,'231b13cd-2624-5492-af88-e42f923150ae',1,'pci:0000:18:00.0','fpga_0000:18:00.0','{"driver": "fpga", "bus": "pci", "address": "0000:18:00.0", "kind": "FPGA", "vendor_id": "8086", "product_id": "09c4", "resource_class": "FPGA", "total": 1, "traits": ["CUSTOM_FPGA_FUNCTION_ID_INTEL_D8424DC4A4A3C413F89E433683F9040B", "CUSTOM_FPGA_INTEL", "CUSTOM_FPGA_INTEL_PAC_ARRIA10", "CUSTOM_FPGA_PRODUCT_ID_09C4", "CUSTOM_FPGA_REGION_INTEL_69528DB6EB31577A8C3668F9FAA081F6"], "numa_node": null, "model": "Intel PAC Arria10", "identity": "8086:09c4", "serial": null, "path": "0000:18/00.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": null, "handles": [{"type": "PCI", "address": "0000:18:00.0", "mdev_type": null, "physical_network": null, "managed": true}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"fpga_family": "intel", "function_id": "d8424dc4a4a3c413f89e433683f9040b", "interface_id": "69528db6eb31577a8c3668f9faa081f6", "iommu_group": "99304", "kernel_driver": "dfl-pci", "management_address": "0000:18:00.0", "pci_class": "1200", "physical_path": "0000:18/00.0"}, "host_use": null, "in_use": null, "keeps_data": null, "reuse_uncleaned": false, "driver_work": false, "release_erases": true, "companions": [], "board": null, "switches": [], "error_counts": {}, "shapes": [], "users": [], "open_mdevs": [], "cleaning": null, "cleaning_obstacle": null, "board_caveat": null, "precheck_stamp": null, "narrow_link": false, "vgpu_vfs": [], "unknown_total": null}','fpga','FPGA','8086',NULL,'{}','available',NULL,NULL,NULL,NULL,NULL,'{}','2027-01-02 19:13:24.000000','2027-01-02 19:13:24.000000',1,'FPGA','Intel PAC Arria10','ok',' CUSTOM_FPGA_FUNCTION_ID_INTEL_D8424DC4A4A3C413F89E433683F9040B CUSTOM_FPGA_INTEL CUSTOM_FPGA_INTEL_PAC_ARRIA10 CUSTOM_FPGA_PRODUCT_ID_09C4 CUSTOM_FPGA_REGION_INTEL_69528DB6EB31577A8C3668F9FAA081F6 ',0,NULL,NULL,NULL,0,NULL,0,0,NULL,0,'','',NULL,NULL,NULL,NULL,NULL,'8086:09c4',NULL,NULL);
INSERT INTO "devices" VALUES(6,'2838c117-8ec1-5052-9f70-5d76b45acd6d',1,'pci:0000:3b:00.0','gpu_0000:3b:00.0','{"driver": "gpu", "bus": "pci", "address": "0000:3b:00.0", "kind": "GPU", "vendor_id": "10de", "product_id": "1eb8", "resource_class": "PGPU", "total": 1, "traits": ["CUSTOM_GPU_NVIDIA", "CUSTOM_NVIDIA_1EB8", "OWNER_CYBORG"], "numa_node": null, "model": "NVIDIA T4", "identity": "10de:1eb8", "serial": null, "path": "0000:3b/00.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": null, "handles": [{"type": "PCI", "address": "0000:3b:00.0", "mdev_type": null, "physical_network": null, "managed": true}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"iommu_group": "242664", "pci_class": "0302", "physical_path": "0000:3b/00.0"}, "host_use": null, "in_use": null, "keeps_data": null, "reuse_uncleaned": false, "driver_work": false, "release_erases": true, "companions": [], "board": null, "switches": [], "error_counts": {}, "shapes": [], "users": [], "open_mdevs": [], "cleaning": null, "cleaning_obstacle": null, "board_caveat": null, "precheck_stamp": null, "narrow_link": false, "vgpu_vfs": [], "unknown_total": null}','gpu','GPU','10de',NULL,'{}','available',NULL,NULL,NULL,NULL,NULL,'{}','2027-01-02 19:13:24.000000','2027-01-02 19:13:24.000000',1,'PGPU','NVIDIA T4','ok',' CUSTOM_GPU_NVIDIA CUSTOM_NVIDIA_1EB8 OWNER_CYBORG ',0,NULL,NULL,NULL,0,NULL,0,0,NULL,0,'','',NULL,NULL,NULL,NULL,NULL,'10de:1eb8',NULL,NULL);
INSERT INTO "devices" VALUES(7,'f8f475bc-7a3b-592f-bb6f-e25f70e65ed1',1,'pci:0000:5e:00.0','gpu_0000:5e:00.0','{"driver": "gpu", "bus": "pci", "address": "0000:5e:00.0", "kind": "GPU", "vendor_id": "10de", "product_id": "1eb8", "resource_class": "PGPU", "total": 1, "traits": ["CUSTOM_GPU_NVIDIA", "CUSTOM_NVIDIA_1EB8", "OWNER_CYBORG"], "numa_node": null, "model": "NVIDIA T4", "identity": "10de:1eb8", "serial": null, "path": "0000:5e/00.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": null, "handles": [{"type": "PCI", "address": "0000:5e:00.0", "mdev_type": null, "physical_network": null, "managed": true}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"iommu_group": "386024", "pci_class": "0302", "physical_path": "0000:5e/00.0"}, "host_use": null, "in_use": null, "keeps_data": null, "reuse_uncleaned": false, "driver_work": false, "release_erases": true, "companions": [], "board": null, "switches": [], "error_counts": {}, "shapes": [], "users": [], "open_mdevs": [], "cleaning": null, "cleaning_obstacle": null, "board_caveat": null, "precheck_stamp": null, "narrow_link": false, "vgpu_vfs": [], "unknown_total": null}','gpu','GPU','10de',NULL,'{"disabled": "disabled: fan"}','disabled',NULL,NULL,NULL,NULL,NULL,'{}','2027-01-02 19:13:24.000000','2027-01-02 19:13:26.000000',1,'PGPU','NVIDIA T4','ok',' CUSTOM_GPU_NVIDIA CUSTOM_NVIDIA_1EB8 OWNER_CYBORG ',0,NULL,NULL,NULL,0,NULL,0,0,NULL,0,'','',NULL,NULL,'{"disabled": "disabled: fan"}',NULL,NULL,'10de:1eb8',NULL,NULL);
INSERT INTO "devices" VALUES(8,'b6ff746c-1a41-5f6f-b50b-e6658be7612c',1,'pci:0000:86:00.0','gpu_0000:86:00.0','{"driver": "gpu", "bus": "pci", "address": "0000:86:00.0", "kind": "GPU", "vendor_id": "10de", "product_id": "1eb8", "resource_class": "PGPU", "total": 1, "traits": ["CUSTOM_GPU_NVIDIA", "CUSTOM_NVIDIA_1EB8", "OWNER_CYBORG"], "numa_node": null, "model": "NVIDIA T4", "identity": "10de:1eb8", "serial": null, "path": "0000:86/00.0", "withheld": null, "health": {"state": "failed", "reason": "1 fatal PCIe error", "lasting": true}, "warnings": [], "link": null, "handles": [{"type": "PCI", "address": "0000:86:00.0", "mdev_type": null, "physical_network": null, "managed": true}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"iommu_group": "549864", "pci_class": "0302", "physical_path": "0000:86/00.0"}, "host_use": null, "in_use": null, "keeps_data": null, "reuse_uncleaned": false, "driver_work": false, "release_erases": true, "companions": [], "board": null, "switches": [], "error_counts": {}, "shapes": [], "users": [], "open_mdevs": [], "cleaning": null, "cleaning_obstacle": null, "board_caveat": null, "precheck_stamp": null, "narrow_link": false, "vgpu_vfs": [], "unknown_total": null}','gpu','GPU','10de',NULL,'{"fault": "1 fatal PCIe error"}','withheld','1 fatal PCIe error',NULL,NULL,NULL,NULL,'{}','2027-01-02 19:13:24.000000','2027-01-02 19:13:25.000000',1,'PGPU','NVIDIA T4','failed',' CUSTOM_GPU_NVIDIA CUSTOM_NVIDIA_1EB8 OWNER_CYBORG ',0,NULL,NULL,NULL,0,NULL,0,0,NULL,0,'','',NULL,NULL,'{"faults": ["1 fatal PCIe error"]}','fault','2000-01-01 00:00:00.000000','10de:1eb8',NULL,NULL);
INSERT INTO "devices" VALUES(9,'c4f051df-6d1a-5ba5-9bf7-552f7e8f1c80',1,'pci:0000:af:00.0','gpu_0000:af:00.0','{"driver": "gpu", "bus": "pci", "address": "0000:af:00.0", "kind": "GPU", "vendor_id": "10de", "product_id": "1eb8", "resource_class": "PGPU", "total": 1, "traits": ["CUSTOM_GPU_NVIDIA", "CUSTOM_NVIDIA_1EB8", "OWNER_CYBORG"], "numa_node": null, "model": "NVIDIA T4", "identity": "10de:1eb8", "serial": null, "path": "0000:af/00.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": null, "handles": [{"type": "PCI", "address": "0000:af:00.0", "mdev_type": null, "physical_network": null, "managed": true}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"iommu_group": "717800", "pci_class": "0302", "physical_path": "0000:af/00.0"}, "host_use": null, "in_use": null, "keeps_data": null, "reuse_uncleaned": false, "driver_work": false, "release_erases": true, "companions": [], "board": null, "switches": [], "error_counts": {}, "shapes": [], "users": [], "open_mdevs": [], "cleaning": null, "cleaning_obstacle": null, "board_caveat": null, "precheck_stamp": null, "narrow_link": false, "vgpu_vfs": [], "unknown_total": null}','gpu','GPU','10de',NULL,'{"missing": "missing: it is not there"}','missing',NULL,NULL,NULL,NULL,NULL,'{}','2027-01-02 19:13:24.000000','2027-01-02 19:13:25.000000',1,'PGPU','NVIDIA T4','ok',' CUSTOM_GPU_NVIDIA CUSTOM_NVIDIA_1EB8 OWNER_CYBORG ',0,NULL,NULL,NULL,0,NULL,0,0,NULL,0,'','',NULL,NULL,'{"missing": "missing: it is not there"}','missing','2000-01-01 00:00:00.000000','10de:1eb8',NULL,NULL);
INSERT INTO "devices" VALUES(10,'8fb5f700-e610-5f43-84b1-f78a2614c8f3',1,'pci:0000:d8:00.0','gpu_0000:d8:00.0','{"driver": "gpu", "bus": "pci", "address": "0000:d8:00.0", "kind": "GPU", "vendor_id": "10de", "product_id": "1eb8", "resource_class": "VGPU", "total": 4, "traits": ["CUSTOM_GPU_NVIDIA", "CUSTOM_NVIDIA_1EB8_T4_4Q", "OWNER_CYBORG"], "numa_node": null, "model": "NVIDIA T4", "identity": "10de:1eb8", "serial": null, "path": "0000:d8/00.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": null, "handles": [{"type": "MDEV", "address": "0000:d8:00.0", "mdev_type": "nvidia-222", "physical_network": null, "managed": true}, {"type": "MDEV", "address": "0000:d8:00.0", "mdev_type": "nvidia-222", "physical_network": null, "managed": true}, {"type": "MDEV", "address": "0000:d8:00.0", "mdev_type": "nvidia-222", "physical_network": null, "managed": true}, {"type": "MDEV", "address": "0000:d8:00.0", "mdev_type": "nvidia-222", "physical_network": null, "managed": true}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"iommu_group": "885736", "kernel_driver": "nvidia", "pci_class": "0302", "physical_path": "0000:d8/00.0", "vgpu_name": "GRID T4-4Q", "vgpu_type": "nvidia-222"}, "host_use": null, "in_use": null, "keeps_data": false, "reuse_uncleaned": false, "driver_work": false, "release_erases": true, "companions": [], "board": null, "switches": [], "error_counts": {}, "shapes": [], "users": [], "open_mdevs": [], "cleaning": null, "cleaning_obstacle": null, "board_caveat": null, "precheck_stamp": null, "narrow_link": false, "vgpu_vfs": [], "unknown_total": null}','gpu','GPU','10de',NULL,'{}','available',NULL,NULL,NULL,NULL,NULL,'{}','2027-01-02 19:13:24.000000','2027-01-02 19:13:28.000000',4,'VGPU','NVIDIA T4','ok',' CUSTOM_GPU_NVIDIA CUSTOM_NVIDIA_1EB8_T4_4Q OWNER_CYBORG ',0,NULL,NULL,NULL,0,NULL,0,1,NULL,0,'','',NULL,NULL,'{"was_probed": true}',NULL,NULL,'10de:1eb8','T4-4Q','nvidia-222');
INSERT INTO "devices" VALUES(11,'0439346e-1da3-5391-a254-14f6356e7619',1,'usb:0000:00:14.0-1','usb_0000:00:14.0-1','{"driver": "usb", "bus": "usb", "address": "0000:00:14.0-1", "kind": "AICHIP", "vendor_id": "1a6e", "product_id": "089a", "resource_class": "CUSTOM_EDGE_TPU", "total": 1, "traits": ["CUSTOM_USB_EDGE_TPU"], "numa_node": null, "model": "Edge TPU", "identity": "1a6e:089a", "serial": null, "path": "0000:00/14.0/usb/1", "withheld": null, "health": {"state": "unknown", "reason": "no health data", "lasting": false}, "warnings": [], "link": null, "handles": [{"type": "USB", "address": "0000:00:14.0-1", "mdev_type": null, "physical_network": null, "managed": true}], "instances": {}, "aliases": [], "reenumerates": true, "attributes": {"busnum": "2", "devnum": "2", "other_ids": "18d1:9302", "physical_path": "0000:00/14.0/usb/1", "speed_mbps": "5000", "sysfs_name": "2-1"}, "host_use": null, "in_use": null, "keeps_data": null, "reuse_uncleaned": false, "driver_work": false, "release_erases": true, "companions": [], "board": null, "switches": [], "error_counts": {}, "shapes": [], "users": [], "open_mdevs": [], "cleaning": null, "cleaning_obstacle": null, "board_caveat": null, "precheck_stamp": null, "narrow_link": false, "vgpu_vfs": [], "unknown_total": null}','usb','AICHIP','1a6e',NULL,'{}','available',NULL,NULL,NULL,NULL,NULL,'{}','2027-01-02 19:13:24.000000','2027-01-02 19:13:24.000000',1,'CUSTOM_EDGE_TPU','Edge TPU','unknown',' CUSTOM_USB_EDGE_TPU ',0,NULL,NULL,NULL,0,NULL,0,0,NULL,0,'','',NULL,NULL,NULL,NULL,NULL,'1a6e:089a',NULL,NULL);
CREATE TABLE events (
	id INTEGER NOT NULL, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME, 
	kind VARCHAR(16) NOT NULL, 
	device_uuid VARCHAR(36) NOT NULL, 
	device_name VARCHAR(512) NOT NULL, 
	identity VARCHAR(255), 
	serial VARCHAR(255), 
	instance_uuid VARCHAR(36), 
	user_name VARCHAR(255), 
	hold VARCHAR(16), 
	detail TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "events" VALUES(1,'2027-01-02 19:13:24.000000',NULL,'appeared','388ef45b-5013-5c9b-8dd8-f4b9ebb21cdc','inferentia_0000:00:1c.0@released-host','1d0f:7064',NULL,NULL,NULL,NULL,'AWS Inferentia 1d0f:7064, path 0000:00/1c.0');
INSERT INTO "events" VALUES(2,'2027-01-02 19:13:24.000000',NULL,'appeared','4963f624-bb4f-5703-a22b-38f0c8f3168f','inferentia_0000:00:1d.0@released-host','1d0f:7064',NULL,NULL,NULL,NULL,'AWS Inferentia 1d0f:7064, path 0000:00/1d.0');
INSERT INTO "events" VALUES(3,'2027-01-02 19:13:24.000000',NULL,'appeared','579ca397-a987-526d-93a4-5bde5d375d23','inferentia_0000:00:1e.0@released-host','1d0f:7064',NULL,NULL,NULL,NULL,'AWS Inferentia 1d0f:7064, path 0000:00/1e.0');
INSERT INTO "events" VALUES(4,'2027-01-02 19:13:24.000000',NULL,'appeared','85b945ee-b6d7-5990-b3e0-84984c4bdaac','inferentia_0000:00:1f.0@released-host','1d0f:7064',NULL,NULL,NULL,NULL,'AWS Inferentia 1d0f:7064, path 0000:00/1f.0');
INSERT INTO "events" VALUES(5,'2027-01-02 19:13:24.000000',NULL,'appeared','231b13cd-2624-5492-af88-e42f923150ae','fpga_0000:18:00.0@released-host','8086:09c4',NULL,NULL,NULL,NULL,'Intel PAC Arria10 8086:09c4, path 0000:18/00.0');
INSERT INTO "events" VALUES(6,'2027-01-02 19:13:24.000000',NULL,'appeared','2838c117-8ec1-5052-9f70-5d76b45acd6d','gpu_0000:3b:00.0@released-host','10de:1eb8',NULL,NULL,NULL,NULL,'NVIDIA T4 10de:1eb8, path 0000:3b/00.0');
INSERT INTO "events" VALUES(7,'2027-01-02 19:13:24.000000',NULL,'appeared','f8f475bc-7a3b-592f-bb6f-e25f70e65ed1','gpu_0000:5e:00.0@released-host','10de:1eb8',NULL,NULL,NULL,NULL,'NVIDIA T4 10de:1eb8, path 0000:5e/00.0');
INSERT INTO "events" VALUES(8,'2027-01-02 19:13:24.000000',NULL,'appeared','b6ff746c-1a41-5f6f-b50b-e6658be7612c','gpu_0000:86:00.0@released-host','10de:1eb8',NULL,NULL,NULL,NULL,'NVIDIA T4 10de:1eb8, path 0000:86/00.0');
INSERT INTO "events" VALUES(9,'2027-01-02 19:13:24.000000',NULL,'appeared','c4f051df-6d1a-5ba5-9bf7-552f7e8f1c80','gpu_0000:af:00.0@released-host','10de:1eb8',NULL,NULL,NULL,NULL,'NVIDIA T4 10de:1eb8, path 0000:af/00.0');
INSERT INTO "events" VALUES(10,'2027-01-02 19:13:24.000000',NULL,'appeared','8fb5f700-e610-5f43-84b1-f78a2614c8f3','gpu_0000:d8:00.0@released-host','10de:1eb8',NULL,NULL,NULL,NULL,'NVIDIA T4 10de:1eb8, path 0000:d8/00.0');
INSERT INTO "events" VALUES(11,'2027-01-02 19:13:24.000000',NULL,'appeared','0439346e-1da3-5391-a254-14f6356e7619','usb_0000:00:14.0-1@released-host','1a6e:089a',NULL,NULL,NULL,NULL,'Edge TPU 1a6e:089a, path 0000:00/14.0/usb/1');
INSERT INTO "events" VALUES(12,'2027-01-02 19:13:25.000000',NULL,'disabled','f8f475bc-7a3b-592f-bb6f-e25f70e65ed1','gpu_0000:5e:00.0@released-host','10de:1eb8',NULL,NULL,NULL,'disabled','disabled: fan');
INSERT INTO "events" VALUES(13,'2027-01-02 19:13:25.000000',NULL,'withheld','b6ff746c-1a41-5f6f-b50b-e6658be7612c','gpu_0000:86:00.0@released-host','10de:1eb8',NULL,NULL,NULL,'fault','1 fatal PCIe error');
INSERT INTO "events" VALUES(14,'2027-01-02 19:13:25.000000',NULL,'withheld','c4f051df-6d1a-5ba5-9bf7-552f7e8f1c80','gpu_0000:af:00.0@released-host','10de:1eb8',NULL,NULL,NULL,'missing','missing: it is not there');
CREATE TABLE heartbeats (
	id INTEGER NOT NULL, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME, 
	conductor VARCHAR(36) NOT NULL, 
	beat_at BIGINT NOT NULL, 
	PRIMARY KEY (id), 
	CONSTRAINT uniq_heartbeats0conductor UNIQUE (conductor)
);
CREATE TABLE hosts (
	id INTEGER NOT NULL, 
	name VARCHAR(255) NOT NULL, 
	machine_id VARCHAR(64), 
	root_uuid VARCHAR(36), 
	root_name VARCHAR(255), 
	disabled_reason TEXT, 
	agent_version VARCHAR(64), 
	protocol VARCHAR(16), 
	pass_interval INTEGER NOT NULL, 
	last_seen DATETIME, 
	last_report DATETIME, 
	last_error TEXT, 
	last_error_at DATETIME, 
	failing BOOLEAN NOT NULL, 
	ticket BIGINT NOT NULL, 
	digest VARCHAR(64), 
	verdicts TEXT NOT NULL, 
	skipped TEXT NOT NULL, 
	cleaned_drivers TEXT NOT NULL, 
	confirmed TEXT NOT NULL, 
	audit_due_at DATETIME, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME, duplicate_reason TEXT, silent BOOLEAN DEFAULT 0 NOT NULL, erased_drivers TEXT, unbound_claims TEXT, last_sighting DATETIME, report_sent_at DOUBLE, contested BOOLEAN DEFAULT 0 NOT NULL, completed_digest VARCHAR(64), probes TEXT, refused_at DATETIME, awaited_since DATETIME, libvirt_version VARCHAR(32), driver_due_at DATETIME, 
	PRIMARY KEY (id), 
	CONSTRAINT uniq_hosts0name UNIQUE (name), 
	CONSTRAINT uniq_hosts0root_uuid UNIQUE (root_uuid)
);
INSERT INTO "hosts" VALUES(1,'released-host','b77dcbda1d7ac0a8c4a142a0d2537b77f91602dbb94f4fa8950dd3c6e3142c89','83cb935a-476e-4875-b532-ce2380552de1','released-host',NULL,'3.0.0','1.2',60,'2027-01-02 19:13:29.000000','2027-01-02 19:13:29.000000',NULL,NULL,0,8,'f4f0638d9e81f3729f9946a530e2f2cd9b52ff651cf61bb077f3ce861ddf3980','[{"driver": "fpga", "status": "ok", "detail": "1 device", "warnings": []}, {"driver": "gpu", "status": "ok", "detail": "4 devices (1 withheld)", "warnings": []}, {"driver": "inferentia", "status": "ok", "detail": "4 devices", "warnings": []}, {"driver": "mdev", "status": "ok", "detail": "no devices", "warnings": []}, {"driver": "nic", "status": "ok", "detail": "no devices", "warnings": []}, {"driver": "nvme", "status": "ok", "detail": "no devices", "warnings": []}, {"driver": "pci", "status": "ok", "detail": "no devices", "warnings": []}, {"driver": "usb", "status": "ok", "detail": "1 device", "warnings": []}]','[]','[]','{"7c37fcee-c6db-5358-b085-b933b7ce5fa0": "3:5ddbec7d54a00776", "388ef45b-5013-5c9b-8dd8-f4b9ebb21cdc": "1:f679711de96a45ae", "4963f624-bb4f-5703-a22b-38f0c8f3168f": "2:c50002f5bbc771ed", "579ca397-a987-526d-93a4-5bde5d375d23": "1:f679711de96a45ae", "85b945ee-b6d7-5990-b3e0-84984c4bdaac": "1:f679711de96a45ae", "231b13cd-2624-5492-af88-e42f923150ae": "3:eabdc46cc43d4e1b", "2838c117-8ec1-5052-9f70-5d76b45acd6d": "3:9c7775a467055b9c", "f8f475bc-7a3b-592f-bb6f-e25f70e65ed1": "3:802f4ebcf69a5470", "b6ff746c-1a41-5f6f-b50b-e6658be7612c": "3:802f4ebcf69a5470", "c4f051df-6d1a-5ba5-9bf7-552f7e8f1c80": "3:802f4ebcf69a5470", "8fb5f700-e610-5f43-84b1-f78a2614c8f3": "4:ac8746b1e8bcba13", "0439346e-1da3-5391-a254-14f6356e7619": "2:f9447ab4a039789e", "83cb935a-476e-4875-b532-ce2380552de1": "1:new"}','2027-01-02 22:28:10.072533','2027-01-02 19:13:24.000000','2027-01-02 19:13:29.000000',NULL,0,'[]',NULL,NULL,1.79891720911445450784e+09,0,'5af1dae3e48dea4dc4c507d7c27e19d47566e15d3ed3185326cb6ed124914004','[{"answer": {"name": "NVML", "cards": {"0000:d8:00.0": "10de:1eb8 None None"}, "texts": {}, "error": null, "absent": true, "ticket": 0}, "cards": {"0000:d8:00.0": "10de:1eb8 None None"}, "earliest": {}, "ordered": null, "wanted": false}]',NULL,NULL,NULL,NULL);
CREATE TABLE imported (
	id INTEGER NOT NULL, 
	kind VARCHAR(16) NOT NULL, 
	uuid VARCHAR(36) NOT NULL, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME, 
	PRIMARY KEY (id), 
	CONSTRAINT uniq_imported0kind_uuid UNIQUE (kind, uuid)
);
CREATE TABLE nonces (
	id INTEGER NOT NULL, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME, 
	value VARCHAR(32) NOT NULL, 
	expires_at DATETIME NOT NULL, 
	PRIMARY KEY (id), 
	CONSTRAINT uniq_nonces0value UNIQUE (value)
);
CREATE TABLE outbox (
	id INTEGER NOT NULL, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME, 
	uuid VARCHAR(36) NOT NULL, 
	event_type VARCHAR(64) NOT NULL, 
	payload TEXT NOT NULL, 
	taken_until DATETIME, 
	PRIMARY KEY (id)
);
CREATE TABLE retention (
	id INTEGER NOT NULL, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME, 
	kept_since DATETIME NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "retention" VALUES(1,'2027-01-02 19:13:23.000000',NULL,'2025-11-28 00:00:00.000000');
CREATE TABLE secrets (
	id INTEGER NOT NULL, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME, 
	name VARCHAR(64) NOT NULL, 
	value VARCHAR(255) NOT NULL, 
	PRIMARY KEY (id), 
	CONSTRAINT uniq_secrets0name UNIQUE (name)
);
CREATE INDEX ix_hosts_machine_id ON hosts (machine_id);
CREATE INDEX ix_devices_group_uuid ON devices (group_uuid);
CREATE INDEX ix_devices_programming_since ON devices (programming_since);
CREATE INDEX ix_devices_withhold_due ON devices (withhold_due);
CREATE INDEX ix_events_created_at ON events (created_at);
CREATE INDEX ix_events_device_uuid ON events (device_uuid);
CREATE INDEX ix_events_serial ON events (serial);
CREATE INDEX ix_events_instance_uuid ON events (instance_uuid);
CREATE INDEX ix_accelerator_requests_profile_id ON accelerator_requests (profile_id);
CREATE INDEX ix_accelerator_requests_project_id ON accelerator_requests (project_id);
CREATE INDEX ix_attachments_pending ON attachments (pending);
CREATE INDEX ix_attachments_instance_uuid ON attachments (instance_uuid);
CREATE INDEX ix_attachments_device_uuid ON attachments (device_uuid);
CREATE INDEX ix_attachments_serial ON attachments (serial);
CREATE INDEX ix_attachments_ended_at ON attachments (ended_at);
CREATE INDEX ix_attachments_card_left ON attachments (card_left);
CREATE INDEX ix_charges_attachment_uuid ON charges (attachment_uuid);
CREATE INDEX ix_charges_ended_at ON charges (ended_at);
CREATE INDEX ix_charges_by_instance ON charges (instance_uuid, ended_at, began_at, project_id);
CREATE INDEX ix_accelerator_requests_delete_due ON accelerator_requests (delete_due);
CREATE INDEX ix_nonces_expires_at ON nonces (expires_at);
COMMIT;
