BEGIN TRANSACTION;
CREATE TABLE "accelerator_requests" (
	id INTEGER NOT NULL, 
	uuid VARCHAR(36) NOT NULL, 
	project_id VARCHAR(255), 
	profile_id INTEGER NOT NULL, 
	group_index INTEGER NOT NULL, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME, 
	unbound_at DATETIME, delete_due BOOLEAN DEFAULT 0 NOT NULL, 
	PRIMARY KEY (id), 
	CONSTRAINT fk_accelerator_requests_profile_id FOREIGN KEY(profile_id) REFERENCES device_profiles (id), 
	CONSTRAINT uniq_accelerator_requests0uuid UNIQUE (uuid)
);
INSERT INTO "accelerator_requests" VALUES(1,'71358d87-3132-47a0-8042-ea947f775eae',NULL,1,0,'2027-01-02 09:49:01.000000',NULL,NULL,0);
INSERT INTO "accelerator_requests" VALUES(2,'34724735-7d6d-4979-b0ff-3df02a3128ca',NULL,2,0,'2027-01-02 09:49:01.000000',NULL,NULL,0);
INSERT INTO "accelerator_requests" VALUES(3,'fbbb3df2-dca4-4a0f-9fc0-7670cd4235c9',NULL,3,0,'2027-01-02 09:49:02.000000',NULL,NULL,0);
INSERT INTO "accelerator_requests" VALUES(4,'d8aa4a46-c6ab-4710-96ea-18af3f436dcd',NULL,3,0,'2027-01-02 09:49:02.000000',NULL,NULL,0);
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
	ended_at DATETIME, ordered BOOLEAN DEFAULT 0 NOT NULL, failure TEXT, product VARCHAR(255), vgpu_type VARCHAR(255), 
	PRIMARY KEY (id), 
	CONSTRAINT uniq_attachments0request_id UNIQUE (request_id), 
	CONSTRAINT uniq_attachments0uuid UNIQUE (uuid), 
	CONSTRAINT fk_attachments_device_id FOREIGN KEY(device_id) REFERENCES devices (id), 
	CONSTRAINT uniq_attachments0device_id_unit UNIQUE (device_id, unit), 
	CONSTRAINT fk_attachments_request_id FOREIGN KEY(request_id) REFERENCES accelerator_requests (id)
);
INSERT INTO "attachments" VALUES(1,'2027-01-02 09:49:01.000000','2027-01-02 09:49:01.000000','412289c8-7b78-4192-85fd-8e489c057eeb',1,6,NULL,0,'f797a9b3-90fe-481d-b2a9-b96204b6cb46',NULL,'released-host','2838c117-8ec1-5052-9f70-5d76b45acd6d','PGPU','{}','PCI','68508f6b-fef7-4fc4-8c84-236c53b938e0','0000:3b:00.0',NULL,NULL,'[]',NULL,'2838c117-8ec1-5052-9f70-5d76b45acd6d','gpu_0000:3b:00.0@released-host','10de:1eb8','NVIDIA T4',NULL,'0000:3b/00.0',0,0,0,NULL,0,'2027-01-02 09:49:01.000000',NULL,'2027-01-02 09:49:01.000000',NULL,0,NULL,'10de:1eb8',NULL);
INSERT INTO "attachments" VALUES(2,'2027-01-02 09:49:01.000000','2027-01-02 09:49:02.000000','a828e8b6-0aad-4e48-bb14-f5aff7801211',2,10,NULL,0,'fee137a7-3bb1-46c1-be66-ea075ddd2fdc',NULL,'released-host','8fb5f700-e610-5f43-84b1-f78a2614c8f3','VGPU','{}','MDEV','cdb991c4-381c-5295-8439-18cf0b40bf9c','0000:d8:00.0','nvidia-222',NULL,NULL,NULL,'8fb5f700-e610-5f43-84b1-f78a2614c8f3','gpu_0000:d8:00.0@released-host','10de:1eb8','NVIDIA T4',NULL,'0000:d8/00.0',0,0,0,NULL,0,'2027-01-02 09:49:02.000000',NULL,'2027-01-02 09:49:02.000000',NULL,0,NULL,'10de:1eb8','T4-4Q');
INSERT INTO "attachments" VALUES(3,'2027-01-02 09:49:02.000000','2027-01-02 09:49:02.000000','1498fb85-9764-4410-b3a8-72fa44ab34af',3,1,NULL,0,'235e17b9-daf7-4ae2-95f2-ae1e521d0eca',NULL,'released-host','7c37fcee-c6db-5358-b085-b933b7ce5fa0','CUSTOM_INFERENTIA','{}','PCI','a4a3ffe3-52da-448e-b409-4385447b4dc4','0000:00:1c.0',NULL,NULL,'[]',NULL,'388ef45b-5013-5c9b-8dd8-f4b9ebb21cdc','inferentia_0000:00:1c.0@released-host','1d0f:7064','AWS Inferentia',NULL,'0000:00/1c.0',0,0,0,NULL,0,'2027-01-02 09:49:02.000000',NULL,'2027-01-02 09:49:02.000000',NULL,0,NULL,'1d0f:7064',NULL);
INSERT INTO "attachments" VALUES(4,'2027-01-02 09:49:02.000000','2027-01-02 09:49:02.000000','d3ce9c6c-2ccc-4a55-98c5-a7a92632dd90',4,2,NULL,0,'235e17b9-daf7-4ae2-95f2-ae1e521d0eca',NULL,'released-host','7c37fcee-c6db-5358-b085-b933b7ce5fa0','CUSTOM_INFERENTIA','{}','PCI','d1f47298-7afa-449f-aae1-e385bee084cd','0000:00:1d.0',NULL,NULL,'[]',NULL,'4963f624-bb4f-5703-a22b-38f0c8f3168f','inferentia_0000:00:1d.0@released-host','1d0f:7064','AWS Inferentia',NULL,'0000:00/1d.0',0,0,0,NULL,0,'2027-01-02 09:49:02.000000',NULL,'2027-01-02 09:49:02.000000',NULL,0,NULL,'1d0f:7064',NULL);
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
INSERT INTO "attributes" VALUES(1,'b0388b3c-b6b1-408a-9054-035aa0cb0475',1,0,'cores','4','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(2,'f16fae02-2d81-48ab-8267-413acb126d85',1,0,'iommu_group','1448','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(3,'443c2b96-9f31-4a6f-8e11-cf49a6e7ce4a',1,0,'memory_mib','8192','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(4,'c2bf6d2c-2fcc-4c12-a496-32235c871dea',1,0,'pci_class','0880','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(5,'28550e7d-57c7-4893-bbb6-d7dcc5ca69f4',1,0,'physical_path','0000:00/1c.0','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(6,'446d98ad-8d7c-43e4-b85e-e74e7f84af14',1,0,'rc','CUSTOM_INFERENTIA','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(7,'f40d115a-75c3-4ca1-8547-e82e5f6a9a67',1,0,'trait0','CUSTOM_AWS_INF1','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(8,'ea77de6c-7a14-4982-bb46-3153c98e940f',1,0,'trait1','CUSTOM_AWS_NEURON','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(9,'06a06bfa-6cfb-4d8b-ac1c-8a1aa23b90d2',2,0,'cores','4','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(10,'d5be5655-c629-45b0-98ad-1c1542fb68df',2,0,'iommu_group','1464','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(11,'2797326e-b764-433d-ace1-8ef3addee040',2,0,'memory_mib','8192','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(12,'cfe467fd-a385-4b7e-a597-0a0158b9332f',2,0,'pci_class','0880','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(13,'7d366d9c-ac63-4977-910a-aea12e9d0c8e',2,0,'physical_path','0000:00/1d.0','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(14,'5214e2ed-6464-4bc4-8002-122326d835ca',2,0,'rc','CUSTOM_INFERENTIA','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(15,'e43ffdeb-d5e3-4860-9892-4151246daa59',2,0,'trait0','CUSTOM_AWS_INF1','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(16,'ea53b4dc-6276-4245-92c8-f48e6d5096b0',2,0,'trait1','CUSTOM_AWS_NEURON','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(17,'a6510b14-2450-4257-852b-00b16006725c',3,0,'cores','4','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(18,'0dc91dd4-f1d7-40d7-976d-df534285d564',3,0,'iommu_group','1480','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(19,'df54fc93-abdc-4f4a-a19b-5f2efdaa9ef2',3,0,'memory_mib','8192','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(20,'88a32cc0-4945-407d-a201-d5b8c19c789b',3,0,'pci_class','0880','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(21,'7a15b48c-9c09-4580-97b5-16b435258c10',3,0,'physical_path','0000:00/1e.0','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(22,'0ed24144-d859-4ebb-905e-0b28165f12c4',3,0,'rc','CUSTOM_INFERENTIA','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(23,'bebf0c69-6214-4b22-8ca1-46fc05bc800d',3,0,'trait0','CUSTOM_AWS_INF1','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(24,'c62de0f1-6953-45e5-abe9-4e12f44dadb8',3,0,'trait1','CUSTOM_AWS_NEURON','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(25,'7157b90b-8d2c-484b-bf15-97a749057b23',4,0,'cores','4','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(26,'e3f55664-27b5-4227-948c-7e5f0b9a56a7',4,0,'iommu_group','1496','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(27,'24357e88-b7c5-4a1e-b2f2-e66fbeddb044',4,0,'memory_mib','8192','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(28,'38e425cd-1339-4f0c-9dbd-1617fbcb5afe',4,0,'pci_class','0880','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(29,'a4edc86b-8a3a-44ff-b6b2-25065d799f98',4,0,'physical_path','0000:00/1f.0','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(30,'47c52d4f-1b11-4df3-b635-2e02c20d5242',4,0,'rc','CUSTOM_INFERENTIA','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(31,'e97378e5-4819-4325-9ecd-c0d9e7480a62',4,0,'trait0','CUSTOM_AWS_INF1','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(32,'d1b344d3-4922-442f-af98-a06b5d9756b7',4,0,'trait1','CUSTOM_AWS_NEURON','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(33,'97650675-151d-4595-a041-a04592368fb1',5,0,'fpga_family','intel','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(34,'63777374-2eaf-496c-b671-df328a24e8d7',5,0,'function_id','d8424dc4a4a3c413f89e433683f9040b','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(35,'d0b49111-268e-4788-b571-4c216dd5a6f8',5,0,'interface_id','69528db6eb31577a8c3668f9faa081f6','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(36,'e1f34504-c4a0-49a3-8863-d33c82d93dfc',5,0,'iommu_group','99304','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(37,'017569c7-23a3-4d41-994e-008df03bad9b',5,0,'kernel_driver','dfl-pci','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(38,'da260d03-e41e-4844-97bd-5d263a48edad',5,0,'management_address','0000:18:00.0','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(39,'c9ad5e17-028b-4b51-a1c2-b7d6cc78fe00',5,0,'pci_class','1200','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(40,'8ed148df-8978-441e-9f6f-60647dd45748',5,0,'physical_path','0000:18/00.0','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(41,'bf19c31c-7511-4ad4-b6a9-3d983e561929',5,0,'rc','FPGA','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(42,'3bd1a532-25fa-4e75-b321-8a653d0580a8',5,0,'trait0','CUSTOM_FPGA_FUNCTION_ID_INTEL_D8424DC4A4A3C413F89E433683F9040B','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(43,'9c530e2e-f3d6-44d4-99ff-b17b635beaa5',5,0,'trait1','CUSTOM_FPGA_INTEL','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(44,'f77c29b1-b858-4b9e-8f19-469d4f9575a0',5,0,'trait2','CUSTOM_FPGA_INTEL_PAC_ARRIA10','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(45,'87c4766b-6b94-4d43-a84c-d8dc78f63773',5,0,'trait3','CUSTOM_FPGA_PRODUCT_ID_09C4','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(46,'182f850c-3503-4695-a99b-8e256dca516b',5,0,'trait4','CUSTOM_FPGA_REGION_INTEL_69528DB6EB31577A8C3668F9FAA081F6','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(47,'eedb9749-394b-4d50-a248-644d8d42811e',6,0,'iommu_group','242664','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(48,'32d679a7-c53a-4300-90cc-cb535d191f9e',6,0,'pci_class','0302','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(49,'2e46e8b9-2db5-4330-b0bb-911c6b363f3d',6,0,'physical_path','0000:3b/00.0','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(50,'64c99d45-6d41-4617-b681-6cd48f817ce5',6,0,'rc','PGPU','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(51,'91a150b0-bef2-45db-bdce-8134dac5645a',6,0,'trait0','CUSTOM_GPU_NVIDIA','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(52,'8b84e195-dd41-49d6-9b2d-05e33c74d57c',6,0,'trait1','CUSTOM_NVIDIA_1EB8','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(53,'2546d92e-1638-4ea0-8b73-276aca94b372',6,0,'trait2','OWNER_CYBORG','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(54,'24dbb194-19b2-4ca4-b2f0-74b06c38ad58',7,0,'iommu_group','386024','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(55,'d8f1d9b8-dff9-4087-a6be-55224b61d6fd',7,0,'pci_class','0302','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(56,'3e5c8c12-7f4d-4b82-8c46-d44d6e6b7aa8',7,0,'physical_path','0000:5e/00.0','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(57,'5f636298-9ca9-481d-9630-774b81debd05',7,0,'rc','PGPU','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(58,'2ee90e64-020f-4c89-84af-3eb85262314b',7,0,'trait0','CUSTOM_GPU_NVIDIA','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(59,'a59bd019-5bd3-48bf-9558-2ccff693c39f',7,0,'trait1','CUSTOM_NVIDIA_1EB8','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(60,'bb88485d-c2ca-47a5-b5fc-0b284af1048f',7,0,'trait2','OWNER_CYBORG','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(61,'97530fb9-0110-460a-b9ab-c9f64caf295a',8,0,'iommu_group','549864','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(62,'832070ab-44a9-4df0-9a31-7cdb45c36f3f',8,0,'pci_class','0302','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(63,'a6c85f19-c967-4281-b31b-d9f1e738ab4a',8,0,'physical_path','0000:86/00.0','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(64,'063836a7-bec1-4d46-8cbd-13a31f4c4766',8,0,'rc','PGPU','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(65,'cafd11f4-c50f-41a8-a419-d5c007d605b9',8,0,'trait0','CUSTOM_GPU_NVIDIA','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(66,'77e4c7e9-1f1f-4c13-a69a-74ad46d2c4fe',8,0,'trait1','CUSTOM_NVIDIA_1EB8','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(67,'001e61bb-f5a4-4c17-aaf4-32bec70b65e5',8,0,'trait2','OWNER_CYBORG','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(68,'742c7809-5905-40b8-bdd9-a14b09715e28',9,0,'iommu_group','717800','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(69,'19ec1e6f-10da-47fe-bc23-5632d940558d',9,0,'pci_class','0302','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(70,'c288ff24-1c49-4a47-a0bc-144747ed2aa4',9,0,'physical_path','0000:af/00.0','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(71,'a17e2f1c-cc68-48ae-8000-b36d1c98326f',9,0,'rc','PGPU','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(72,'e2dfb4ec-0854-436a-b33d-6b04299eed86',9,0,'trait0','CUSTOM_GPU_NVIDIA','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(73,'208e15b7-f9bf-40b5-8017-8c8fe8e294bc',9,0,'trait1','CUSTOM_NVIDIA_1EB8','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(74,'d5307015-fbcf-4e07-ba49-8e139a82672d',9,0,'trait2','OWNER_CYBORG','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(75,'db4c2380-6997-48b5-8e2d-308c11f68502',10,0,'iommu_group','885736','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(76,'0947ad20-e941-467d-b6bd-0e407112f733',10,0,'kernel_driver','nvidia','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(77,'a72f9e35-98d9-4a57-a306-9f1377e22215',10,0,'pci_class','0302','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(78,'b002511e-1327-4f35-9e61-d2d4a34980da',10,0,'physical_path','0000:d8/00.0','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(79,'71c95aec-ccc5-42f7-a9f7-d14af83e7ee5',10,0,'vgpu_name','GRID T4-4Q','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(80,'aadb334a-5e80-4357-996f-241e9d65a62b',10,0,'vgpu_type','nvidia-222','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(81,'13519b28-3b68-40cb-86f1-3ed0032d9c87',10,0,'rc','VGPU','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(82,'9bdeef4d-c6d4-49b1-89fe-43496bbb3943',10,0,'trait0','CUSTOM_GPU_NVIDIA','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(83,'7701ef00-0e8d-412b-a516-1cfa3dd25332',10,0,'trait1','CUSTOM_NVIDIA_1EB8_T4_4Q','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(84,'3469bbe2-efca-46bc-b26f-b98b4c26d550',10,0,'trait2','OWNER_CYBORG','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(85,'f0e15ebb-2640-41c3-a421-bf0d33ee5dcf',11,0,'busnum','2','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(86,'e71adf68-f30f-4020-9848-c2439150d87a',11,0,'devnum','2','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(87,'10d7e630-f142-4619-b083-1fd5c536cba6',11,0,'other_ids','18d1:9302','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(88,'c16d62ce-d59b-4026-8e6f-7e493e6f00f0',11,0,'physical_path','0000:00/14.0/usb/1','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(89,'b098e256-06c1-4c65-974c-42c98eb37573',11,0,'speed_mbps','5000','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(90,'305a3205-e741-4807-b4c5-f5ba425f8450',11,0,'sysfs_name','2-1','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(91,'097663d9-a6b2-4bd7-86ef-fa3e87d7aa48',11,0,'rc','CUSTOM_EDGE_TPU','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(92,'eba2b929-8742-405e-9e3d-fad13167b8ab',11,0,'trait0','CUSTOM_USB_EDGE_TPU','2027-01-02 09:49:00.000000',NULL);
INSERT INTO "attributes" VALUES(93,'c29c622a-ea54-446a-a3bc-52b0a3a73c45',5,1,'trait_rack','CUSTOM_RACK_7','2027-01-02 09:49:00.000000',NULL);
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
INSERT INTO "charges" VALUES(1,'2027-01-02 09:49:01.000000',NULL,'412289c8-7b78-4192-85fd-8e489c057eeb','f797a9b3-90fe-481d-b2a9-b96204b6cb46',NULL,'PGPU','NVIDIA T4','10de:1eb8',NULL,NULL,'2838c117-8ec1-5052-9f70-5d76b45acd6d','gpu_0000:3b:00.0@released-host',NULL,'2027-01-02 09:49:01.000000',NULL,0);
INSERT INTO "charges" VALUES(2,'2027-01-02 09:49:02.000000',NULL,'a828e8b6-0aad-4e48-bb14-f5aff7801211','fee137a7-3bb1-46c1-be66-ea075ddd2fdc',NULL,'VGPU','NVIDIA T4','10de:1eb8','T4-4Q','nvidia-222','8fb5f700-e610-5f43-84b1-f78a2614c8f3','gpu_0000:d8:00.0@released-host',NULL,'2027-01-02 09:49:02.000000',NULL,0);
INSERT INTO "charges" VALUES(3,'2027-01-02 09:49:02.000000',NULL,'1498fb85-9764-4410-b3a8-72fa44ab34af','235e17b9-daf7-4ae2-95f2-ae1e521d0eca',NULL,'CUSTOM_INFERENTIA','AWS Inferentia','1d0f:7064',NULL,NULL,'388ef45b-5013-5c9b-8dd8-f4b9ebb21cdc','inferentia_0000:00:1c.0@released-host',NULL,'2027-01-02 09:49:02.000000',NULL,0);
INSERT INTO "charges" VALUES(4,'2027-01-02 09:49:02.000000',NULL,'d3ce9c6c-2ccc-4a55-98c5-a7a92632dd90','235e17b9-daf7-4ae2-95f2-ae1e521d0eca',NULL,'CUSTOM_INFERENTIA','AWS Inferentia','1d0f:7064',NULL,NULL,'4963f624-bb4f-5703-a22b-38f0c8f3168f','inferentia_0000:00:1d.0@released-host',NULL,'2027-01-02 09:49:02.000000',NULL,0);
CREATE TABLE device_profiles (
	id INTEGER NOT NULL, 
	uuid VARCHAR(36) NOT NULL, 
	name VARCHAR(255) NOT NULL, 
	description TEXT, 
	groups TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME, 
	PRIMARY KEY (id), 
	CONSTRAINT uniq_device_profiles0name UNIQUE (name), 
	CONSTRAINT uniq_device_profiles0uuid UNIQUE (uuid)
);
INSERT INTO "device_profiles" VALUES(1,'9d451957-2a44-4623-a12e-0d4aa929db22','profile-61e106c4',NULL,'[{"resources:PGPU": "1"}]','2027-01-02 09:49:01.000000',NULL);
INSERT INTO "device_profiles" VALUES(2,'13d09716-49ec-4ea2-a0de-8a9398a4264d','profile-d4268dfa',NULL,'[{"resources:VGPU": "1"}]','2027-01-02 09:49:01.000000',NULL);
INSERT INTO "device_profiles" VALUES(3,'b099ee38-4064-4a4a-88ae-4e06e00c5afe','profile-b05b8d8e',NULL,'[{"resources:CUSTOM_INFERENTIA": "2"}]','2027-01-02 09:49:02.000000',NULL);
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
	updated_at DATETIME, total INTEGER DEFAULT '1' NOT NULL, resource_class VARCHAR(255) DEFAULT '' NOT NULL, model_name VARCHAR(512) DEFAULT '' NOT NULL, health VARCHAR(16) DEFAULT '' NOT NULL, traits TEXT, blocked_units INTEGER DEFAULT '0' NOT NULL, tags TEXT, in_place BOOLEAN, next_spec TEXT, design_unknown BOOLEAN DEFAULT 0 NOT NULL, operators_class VARCHAR(255), stale_turns INTEGER DEFAULT '0' NOT NULL, revision INTEGER, unseen_since DATETIME, shape_classes TEXT, set_sizes TEXT, facts TEXT, product VARCHAR(255), vgpu_type VARCHAR(255), mdev_type VARCHAR(255), 
	PRIMARY KEY (id), 
	CONSTRAINT fk_devices_host_id FOREIGN KEY(host_id) REFERENCES hosts (id), 
	CONSTRAINT uniq_devices0host_id_key UNIQUE (host_id, "key"), 
	CONSTRAINT uniq_devices0host_id_name UNIQUE (host_id, name), 
	CONSTRAINT uniq_devices0uuid UNIQUE (uuid)
);
INSERT INTO "devices" VALUES(1,'388ef45b-5013-5c9b-8dd8-f4b9ebb21cdc',1,'pci:0000:00:1c.0','inferentia_0000:00:1c.0','{"driver": "inferentia", "bus": "pci", "address": "0000:00:1c.0", "kind": "AICHIP", "vendor_id": "1d0f", "product_id": "7064", "resource_class": "CUSTOM_INFERENTIA", "total": 1, "traits": ["CUSTOM_AWS_INF1", "CUSTOM_AWS_NEURON"], "numa_node": null, "model": "AWS Inferentia", "identity": "1d0f:7064", "serial": null, "path": "0000:00/1c.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": {"group": "inferentia_group0", "topology": "chain", "size": 4, "index": 0, "sets": [], "peers": null}, "handles": [{"type": "PCI", "address": "0000:00:1c.0", "mdev_type": null, "physical_network": null}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"cores": "4", "iommu_group": "1448", "memory_mib": "8192", "pci_class": "0880", "physical_path": "0000:00/1c.0"}, "host_use": null, "in_use": null, "keeps_data": null, "reuse_uncleaned": false, "driver_work": false, "release_erases": true, "companions": [], "board": null, "switches": [], "error_counts": {}, "shapes": [], "users": [], "open_mdevs": []}','inferentia','AICHIP','1d0f','7c37fcee-c6db-5358-b085-b933b7ce5fa0','{}','available',NULL,NULL,NULL,NULL,NULL,'{}','2027-01-02 09:49:00.000000','2027-01-02 09:49:00.000000',1,'CUSTOM_INFERENTIA','AWS Inferentia','ok',' CUSTOM_AWS_INF1 CUSTOM_AWS_NEURON ',0,NULL,NULL,NULL,0,NULL,0,0,NULL,'','',NULL,'1d0f:7064',NULL,NULL);
INSERT INTO "devices" VALUES(2,'4963f624-bb4f-5703-a22b-38f0c8f3168f',1,'pci:0000:00:1d.0','inferentia_0000:00:1d.0','{"driver": "inferentia", "bus": "pci", "address": "0000:00:1d.0", "kind": "AICHIP", "vendor_id": "1d0f", "product_id": "7064", "resource_class": "CUSTOM_INFERENTIA", "total": 1, "traits": ["CUSTOM_AWS_INF1", "CUSTOM_AWS_NEURON"], "numa_node": null, "model": "AWS Inferentia", "identity": "1d0f:7064", "serial": null, "path": "0000:00/1d.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": {"group": "inferentia_group0", "topology": "chain", "size": 4, "index": 1, "sets": [], "peers": null}, "handles": [{"type": "PCI", "address": "0000:00:1d.0", "mdev_type": null, "physical_network": null}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"cores": "4", "iommu_group": "1464", "memory_mib": "8192", "pci_class": "0880", "physical_path": "0000:00/1d.0"}, "host_use": null, "in_use": null, "keeps_data": null, "reuse_uncleaned": false, "driver_work": false, "release_erases": true, "companions": [], "board": null, "switches": [], "error_counts": {}, "shapes": [], "users": [], "open_mdevs": []}','inferentia','AICHIP','1d0f','7c37fcee-c6db-5358-b085-b933b7ce5fa0','{}','available',NULL,NULL,NULL,NULL,NULL,'{}','2027-01-02 09:49:00.000000','2027-01-02 09:49:02.000000',1,'CUSTOM_INFERENTIA','AWS Inferentia','ok',' CUSTOM_AWS_INF1 CUSTOM_AWS_NEURON ',0,NULL,NULL,NULL,0,NULL,0,1,NULL,'','',NULL,'1d0f:7064',NULL,NULL);
INSERT INTO "devices" VALUES(3,'579ca397-a987-526d-93a4-5bde5d375d23',1,'pci:0000:00:1e.0','inferentia_0000:00:1e.0','{"driver": "inferentia", "bus": "pci", "address": "0000:00:1e.0", "kind": "AICHIP", "vendor_id": "1d0f", "product_id": "7064", "resource_class": "CUSTOM_INFERENTIA", "total": 1, "traits": ["CUSTOM_AWS_INF1", "CUSTOM_AWS_NEURON"], "numa_node": null, "model": "AWS Inferentia", "identity": "1d0f:7064", "serial": null, "path": "0000:00/1e.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": {"group": "inferentia_group0", "topology": "chain", "size": 4, "index": 2, "sets": [], "peers": null}, "handles": [{"type": "PCI", "address": "0000:00:1e.0", "mdev_type": null, "physical_network": null}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"cores": "4", "iommu_group": "1480", "memory_mib": "8192", "pci_class": "0880", "physical_path": "0000:00/1e.0"}, "host_use": null, "in_use": null, "keeps_data": null, "reuse_uncleaned": false, "driver_work": false, "release_erases": true, "companions": [], "board": null, "switches": [], "error_counts": {}, "shapes": [], "users": [], "open_mdevs": []}','inferentia','AICHIP','1d0f','7c37fcee-c6db-5358-b085-b933b7ce5fa0','{}','available',NULL,NULL,NULL,NULL,NULL,'{}','2027-01-02 09:49:00.000000','2027-01-02 09:49:00.000000',1,'CUSTOM_INFERENTIA','AWS Inferentia','ok',' CUSTOM_AWS_INF1 CUSTOM_AWS_NEURON ',0,NULL,NULL,NULL,0,NULL,0,0,NULL,'','',NULL,'1d0f:7064',NULL,NULL);
INSERT INTO "devices" VALUES(4,'85b945ee-b6d7-5990-b3e0-84984c4bdaac',1,'pci:0000:00:1f.0','inferentia_0000:00:1f.0','{"driver": "inferentia", "bus": "pci", "address": "0000:00:1f.0", "kind": "AICHIP", "vendor_id": "1d0f", "product_id": "7064", "resource_class": "CUSTOM_INFERENTIA", "total": 1, "traits": ["CUSTOM_AWS_INF1", "CUSTOM_AWS_NEURON"], "numa_node": null, "model": "AWS Inferentia", "identity": "1d0f:7064", "serial": null, "path": "0000:00/1f.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": {"group": "inferentia_group0", "topology": "chain", "size": 4, "index": 3, "sets": [], "peers": null}, "handles": [{"type": "PCI", "address": "0000:00:1f.0", "mdev_type": null, "physical_network": null}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"cores": "4", "iommu_group": "1496", "memory_mib": "8192", "pci_class": "0880", "physical_path": "0000:00/1f.0"}, "host_use": null, "in_use": null, "keeps_data": null, "reuse_uncleaned": false, "driver_work": false, "release_erases": true, "companions": [], "board": null, "switches": [], "error_counts": {}, "shapes": [], "users": [], "open_mdevs": []}','inferentia','AICHIP','1d0f','7c37fcee-c6db-5358-b085-b933b7ce5fa0','{}','available',NULL,NULL,NULL,NULL,NULL,'{}','2027-01-02 09:49:00.000000','2027-01-02 09:49:00.000000',1,'CUSTOM_INFERENTIA','AWS Inferentia','ok',' CUSTOM_AWS_INF1 CUSTOM_AWS_NEURON ',0,NULL,NULL,NULL,0,NULL,0,0,NULL,'','',NULL,'1d0f:7064',NULL,NULL);
INSERT INTO "devices" VALUES(5,'231b13cd-2624-5492-af88-e42f923150ae',1,'pci:0000:18:00.0','fpga_0000:18:00.0','{"driver": "fpga", "bus": "pci", "address": "0000:18:00.0", "kind": "FPGA", "vendor_id": "8086", "product_id": "09c4", "resource_class": "FPGA", "total": 1, "traits": ["CUSTOM_FPGA_FUNCTION_ID_INTEL_D8424DC4A4A3C413F89E433683F9040B", "CUSTOM_FPGA_INTEL", "CUSTOM_FPGA_INTEL_PAC_ARRIA10", "CUSTOM_FPGA_PRODUCT_ID_09C4", "CUSTOM_FPGA_REGION_INTEL_69528DB6EB31577A8C3668F9FAA081F6"], "numa_node": null, "model": "Intel PAC Arria10", "identity": "8086:09c4", "serial": null, "path": "0000:18/00.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": null, "handles": [{"type": "PCI", "address": "0000:18:00.0", "mdev_type": null, "physical_network": null}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"fpga_family": "intel", "function_id": "d8424dc4a4a3c413f89e433683f9040b", "interface_id": "69528db6eb31577a8c3668f9faa081f6", "iommu_group": "99304", "kernel_driver": "dfl-pci", "management_address": "0000:18:00.0", "pci_class": "1200", "physical_path": "0000:18/00.0"}, "host_use": null, "in_use": null, "keeps_data": null, "reuse_uncleaned": false, "driver_work": false, "release_erases": true, "companions": [], "board": null, "switches": [], "error_counts": {}, "shapes": [], "users": [], "open_mdevs": []}','fpga','FPGA','8086',NULL,'{}','available',NULL,NULL,NULL,NULL,NULL,'{}','2027-01-02 09:49:00.000000',NULL,1,'FPGA','Intel PAC Arria10','ok',' CUSTOM_FPGA_FUNCTION_ID_INTEL_D8424DC4A4A3C413F89E433683F9040B CUSTOM_FPGA_INTEL CUSTOM_FPGA_INTEL_PAC_ARRIA10 CUSTOM_FPGA_PRODUCT_ID_09C4 CUSTOM_FPGA_REGION_INTEL_69528DB6EB31577A8C3668F9FAA081F6 ',0,NULL,NULL,NULL,0,NULL,0,0,NULL,'','',NULL,'8086:09c4',NULL,NULL);
INSERT INTO "devices" VALUES(6,'2838c117-8ec1-5052-9f70-5d76b45acd6d',1,'pci:0000:3b:00.0','gpu_0000:3b:00.0','{"driver": "gpu", "bus": "pci", "address": "0000:3b:00.0", "kind": "GPU", "vendor_id": "10de", "product_id": "1eb8", "resource_class": "PGPU", "total": 1, "traits": ["CUSTOM_GPU_NVIDIA", "CUSTOM_NVIDIA_1EB8", "OWNER_CYBORG"], "numa_node": null, "model": "NVIDIA T4", "identity": "10de:1eb8", "serial": null, "path": "0000:3b/00.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": null, "handles": [{"type": "PCI", "address": "0000:3b:00.0", "mdev_type": null, "physical_network": null}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"iommu_group": "242664", "pci_class": "0302", "physical_path": "0000:3b/00.0"}, "host_use": null, "in_use": null, "keeps_data": null, "reuse_uncleaned": false, "driver_work": false, "release_erases": true, "companions": [], "board": null, "switches": [], "error_counts": {}, "shapes": [], "users": [], "open_mdevs": []}','gpu','GPU','10de',NULL,'{}','available',NULL,NULL,NULL,NULL,NULL,'{}','2027-01-02 09:49:00.000000',NULL,1,'PGPU','NVIDIA T4','ok',' CUSTOM_GPU_NVIDIA CUSTOM_NVIDIA_1EB8 OWNER_CYBORG ',0,NULL,NULL,NULL,0,NULL,0,0,NULL,'','',NULL,'10de:1eb8',NULL,NULL);
INSERT INTO "devices" VALUES(7,'f8f475bc-7a3b-592f-bb6f-e25f70e65ed1',1,'pci:0000:5e:00.0','gpu_0000:5e:00.0','{"driver": "gpu", "bus": "pci", "address": "0000:5e:00.0", "kind": "GPU", "vendor_id": "10de", "product_id": "1eb8", "resource_class": "PGPU", "total": 1, "traits": ["CUSTOM_GPU_NVIDIA", "CUSTOM_NVIDIA_1EB8", "OWNER_CYBORG"], "numa_node": null, "model": "NVIDIA T4", "identity": "10de:1eb8", "serial": null, "path": "0000:5e/00.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": null, "handles": [{"type": "PCI", "address": "0000:5e:00.0", "mdev_type": null, "physical_network": null}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"iommu_group": "386024", "pci_class": "0302", "physical_path": "0000:5e/00.0"}, "host_use": null, "in_use": null, "keeps_data": null, "reuse_uncleaned": false, "driver_work": false, "release_erases": true, "companions": [], "board": null, "switches": [], "error_counts": {}, "shapes": [], "users": [], "open_mdevs": []}','gpu','GPU','10de',NULL,'{"disabled": "disabled: fan"}','disabled',NULL,NULL,NULL,NULL,NULL,'{}','2027-01-02 09:49:00.000000','2027-01-02 09:49:01.000000',1,'PGPU','NVIDIA T4','ok',' CUSTOM_GPU_NVIDIA CUSTOM_NVIDIA_1EB8 OWNER_CYBORG ',0,NULL,NULL,NULL,0,NULL,0,0,NULL,'','','{"disabled": "disabled: fan"}','10de:1eb8',NULL,NULL);
INSERT INTO "devices" VALUES(8,'b6ff746c-1a41-5f6f-b50b-e6658be7612c',1,'pci:0000:86:00.0','gpu_0000:86:00.0','{"driver": "gpu", "bus": "pci", "address": "0000:86:00.0", "kind": "GPU", "vendor_id": "10de", "product_id": "1eb8", "resource_class": "PGPU", "total": 1, "traits": ["CUSTOM_GPU_NVIDIA", "CUSTOM_NVIDIA_1EB8", "OWNER_CYBORG"], "numa_node": null, "model": "NVIDIA T4", "identity": "10de:1eb8", "serial": null, "path": "0000:86/00.0", "withheld": null, "health": {"state": "failed", "reason": "1 fatal PCIe error", "lasting": true}, "warnings": [], "link": null, "handles": [{"type": "PCI", "address": "0000:86:00.0", "mdev_type": null, "physical_network": null}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"iommu_group": "549864", "pci_class": "0302", "physical_path": "0000:86/00.0"}, "host_use": null, "in_use": null, "keeps_data": null, "reuse_uncleaned": false, "driver_work": false, "release_erases": true, "companions": [], "board": null, "switches": [], "error_counts": {}, "shapes": [], "users": [], "open_mdevs": []}','gpu','GPU','10de',NULL,'{"fault": "1 fatal PCIe error"}','withheld','1 fatal PCIe error',NULL,NULL,NULL,NULL,'{}','2027-01-02 09:49:00.000000','2027-01-02 09:49:01.000000',1,'PGPU','NVIDIA T4','failed',' CUSTOM_GPU_NVIDIA CUSTOM_NVIDIA_1EB8 OWNER_CYBORG ',0,NULL,NULL,NULL,0,NULL,0,0,NULL,'','','{"faults": ["1 fatal PCIe error"]}','10de:1eb8',NULL,NULL);
INSERT INTO "devices" VALUES(9,'c4f051df-6d1a-5ba5-9bf7-552f7e8f1c80',1,'pci:0000:af:00.0','gpu_0000:af:00.0','{"driver": "gpu", "bus": "pci", "address": "0000:af:00.0", "kind": "GPU", "vendor_id": "10de", "product_id": "1eb8", "resource_class": "PGPU", "total": 1, "traits": ["CUSTOM_GPU_NVIDIA", "CUSTOM_NVIDIA_1EB8", "OWNER_CYBORG"], "numa_node": null, "model": "NVIDIA T4", "identity": "10de:1eb8", "serial": null, "path": "0000:af/00.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": null, "handles": [{"type": "PCI", "address": "0000:af:00.0", "mdev_type": null, "physical_network": null}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"iommu_group": "717800", "pci_class": "0302", "physical_path": "0000:af/00.0"}, "host_use": null, "in_use": null, "keeps_data": null, "reuse_uncleaned": false, "driver_work": false, "release_erases": true, "companions": [], "board": null, "switches": [], "error_counts": {}, "shapes": [], "users": [], "open_mdevs": []}','gpu','GPU','10de',NULL,'{"missing": "missing: it is not there"}','missing',NULL,NULL,NULL,NULL,NULL,'{}','2027-01-02 09:49:00.000000','2027-01-02 09:49:01.000000',1,'PGPU','NVIDIA T4','ok',' CUSTOM_GPU_NVIDIA CUSTOM_NVIDIA_1EB8 OWNER_CYBORG ',0,NULL,NULL,NULL,0,NULL,0,0,NULL,'','','{"missing": "missing: it is not there"}','10de:1eb8',NULL,NULL);
INSERT INTO "devices" VALUES(10,'8fb5f700-e610-5f43-84b1-f78a2614c8f3',1,'pci:0000:d8:00.0','gpu_0000:d8:00.0','{"driver": "gpu", "bus": "pci", "address": "0000:d8:00.0", "kind": "GPU", "vendor_id": "10de", "product_id": "1eb8", "resource_class": "VGPU", "total": 4, "traits": ["CUSTOM_GPU_NVIDIA", "CUSTOM_NVIDIA_1EB8_T4_4Q", "OWNER_CYBORG"], "numa_node": null, "model": "NVIDIA T4", "identity": "10de:1eb8", "serial": null, "path": "0000:d8/00.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": null, "handles": [{"type": "MDEV", "address": "0000:d8:00.0", "mdev_type": "nvidia-222", "physical_network": null}, {"type": "MDEV", "address": "0000:d8:00.0", "mdev_type": "nvidia-222", "physical_network": null}, {"type": "MDEV", "address": "0000:d8:00.0", "mdev_type": "nvidia-222", "physical_network": null}, {"type": "MDEV", "address": "0000:d8:00.0", "mdev_type": "nvidia-222", "physical_network": null}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"iommu_group": "885736", "kernel_driver": "nvidia", "pci_class": "0302", "physical_path": "0000:d8/00.0", "vgpu_name": "GRID T4-4Q", "vgpu_type": "nvidia-222"}, "host_use": null, "in_use": null, "keeps_data": false, "reuse_uncleaned": false, "driver_work": false, "release_erases": true, "companions": [], "board": null, "switches": [], "error_counts": {}, "shapes": [], "users": [], "open_mdevs": []}','gpu','GPU','10de',NULL,'{}','available',NULL,NULL,NULL,NULL,NULL,'{}','2027-01-02 09:49:00.000000','2027-01-02 09:49:02.000000',4,'VGPU','NVIDIA T4','ok',' CUSTOM_GPU_NVIDIA CUSTOM_NVIDIA_1EB8_T4_4Q OWNER_CYBORG ',0,NULL,NULL,NULL,0,NULL,0,1,NULL,'','',NULL,'10de:1eb8','T4-4Q','nvidia-222');
INSERT INTO "devices" VALUES(11,'0439346e-1da3-5391-a254-14f6356e7619',1,'usb:0000:00:14.0-1','usb_0000:00:14.0-1','{"driver": "usb", "bus": "usb", "address": "0000:00:14.0-1", "kind": "AICHIP", "vendor_id": "1a6e", "product_id": "089a", "resource_class": "CUSTOM_EDGE_TPU", "total": 1, "traits": ["CUSTOM_USB_EDGE_TPU"], "numa_node": null, "model": "Edge TPU", "identity": "1a6e:089a", "serial": null, "path": "0000:00/14.0/usb/1", "withheld": null, "health": {"state": "unknown", "reason": "no health data", "lasting": false}, "warnings": [], "link": null, "handles": [{"type": "USB", "address": "0000:00:14.0-1", "mdev_type": null, "physical_network": null}], "instances": {}, "aliases": [], "reenumerates": true, "attributes": {"busnum": "2", "devnum": "2", "other_ids": "18d1:9302", "physical_path": "0000:00/14.0/usb/1", "speed_mbps": "5000", "sysfs_name": "2-1"}, "host_use": null, "in_use": null, "keeps_data": null, "reuse_uncleaned": false, "driver_work": false, "release_erases": true, "companions": [], "board": null, "switches": [], "error_counts": {}, "shapes": [], "users": [], "open_mdevs": []}','usb','AICHIP','1a6e',NULL,'{}','available',NULL,NULL,NULL,NULL,NULL,'{}','2027-01-02 09:49:00.000000',NULL,1,'CUSTOM_EDGE_TPU','Edge TPU','unknown',' CUSTOM_USB_EDGE_TPU ',0,NULL,NULL,NULL,0,NULL,0,0,NULL,'','',NULL,'1a6e:089a',NULL,NULL);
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
INSERT INTO "events" VALUES(1,'2027-01-02 09:49:00.000000',NULL,'appeared','388ef45b-5013-5c9b-8dd8-f4b9ebb21cdc','inferentia_0000:00:1c.0@released-host','1d0f:7064',NULL,NULL,NULL,NULL,'1d0f:7064, path 0000:00/1c.0');
INSERT INTO "events" VALUES(2,'2027-01-02 09:49:00.000000',NULL,'appeared','4963f624-bb4f-5703-a22b-38f0c8f3168f','inferentia_0000:00:1d.0@released-host','1d0f:7064',NULL,NULL,NULL,NULL,'1d0f:7064, path 0000:00/1d.0');
INSERT INTO "events" VALUES(3,'2027-01-02 09:49:00.000000',NULL,'appeared','579ca397-a987-526d-93a4-5bde5d375d23','inferentia_0000:00:1e.0@released-host','1d0f:7064',NULL,NULL,NULL,NULL,'1d0f:7064, path 0000:00/1e.0');
INSERT INTO "events" VALUES(4,'2027-01-02 09:49:00.000000',NULL,'appeared','85b945ee-b6d7-5990-b3e0-84984c4bdaac','inferentia_0000:00:1f.0@released-host','1d0f:7064',NULL,NULL,NULL,NULL,'1d0f:7064, path 0000:00/1f.0');
INSERT INTO "events" VALUES(5,'2027-01-02 09:49:00.000000',NULL,'appeared','231b13cd-2624-5492-af88-e42f923150ae','fpga_0000:18:00.0@released-host','8086:09c4',NULL,NULL,NULL,NULL,'8086:09c4, path 0000:18/00.0');
INSERT INTO "events" VALUES(6,'2027-01-02 09:49:00.000000',NULL,'appeared','2838c117-8ec1-5052-9f70-5d76b45acd6d','gpu_0000:3b:00.0@released-host','10de:1eb8',NULL,NULL,NULL,NULL,'10de:1eb8, path 0000:3b/00.0');
INSERT INTO "events" VALUES(7,'2027-01-02 09:49:00.000000',NULL,'appeared','f8f475bc-7a3b-592f-bb6f-e25f70e65ed1','gpu_0000:5e:00.0@released-host','10de:1eb8',NULL,NULL,NULL,NULL,'10de:1eb8, path 0000:5e/00.0');
INSERT INTO "events" VALUES(8,'2027-01-02 09:49:00.000000',NULL,'appeared','b6ff746c-1a41-5f6f-b50b-e6658be7612c','gpu_0000:86:00.0@released-host','10de:1eb8',NULL,NULL,NULL,NULL,'10de:1eb8, path 0000:86/00.0');
INSERT INTO "events" VALUES(9,'2027-01-02 09:49:00.000000',NULL,'appeared','c4f051df-6d1a-5ba5-9bf7-552f7e8f1c80','gpu_0000:af:00.0@released-host','10de:1eb8',NULL,NULL,NULL,NULL,'10de:1eb8, path 0000:af/00.0');
INSERT INTO "events" VALUES(10,'2027-01-02 09:49:00.000000',NULL,'appeared','8fb5f700-e610-5f43-84b1-f78a2614c8f3','gpu_0000:d8:00.0@released-host','10de:1eb8',NULL,NULL,NULL,NULL,'10de:1eb8, path 0000:d8/00.0');
INSERT INTO "events" VALUES(11,'2027-01-02 09:49:00.000000',NULL,'appeared','0439346e-1da3-5391-a254-14f6356e7619','usb_0000:00:14.0-1@released-host','1a6e:089a',NULL,NULL,NULL,NULL,'1a6e:089a, path 0000:00/14.0/usb/1');
INSERT INTO "events" VALUES(12,'2027-01-02 09:49:00.000000',NULL,'disabled','f8f475bc-7a3b-592f-bb6f-e25f70e65ed1','gpu_0000:5e:00.0@released-host','10de:1eb8',NULL,NULL,NULL,'disabled','disabled: fan');
INSERT INTO "events" VALUES(13,'2027-01-02 09:49:01.000000',NULL,'withheld','b6ff746c-1a41-5f6f-b50b-e6658be7612c','gpu_0000:86:00.0@released-host','10de:1eb8',NULL,NULL,NULL,'fault','1 fatal PCIe error');
INSERT INTO "events" VALUES(14,'2027-01-02 09:49:01.000000',NULL,'withheld','c4f051df-6d1a-5ba5-9bf7-552f7e8f1c80','gpu_0000:af:00.0@released-host','10de:1eb8',NULL,NULL,NULL,'missing','missing: it is not there');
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
	updated_at DATETIME, duplicate_reason TEXT, silent BOOLEAN DEFAULT 0 NOT NULL, erased_drivers TEXT, unbound_claims TEXT, last_sighting DATETIME, report_sent_at DOUBLE, contested BOOLEAN DEFAULT 0 NOT NULL, awaited_since DATETIME, 
	PRIMARY KEY (id), 
	CONSTRAINT uniq_hosts0name UNIQUE (name), 
	CONSTRAINT uniq_hosts0root_uuid UNIQUE (root_uuid)
);
INSERT INTO "hosts" VALUES(1,'released-host','b77dcbda1d7ac0a8c4a142a0d2537b77f91602dbb94f4fa8950dd3c6e3142c89','01f72378-d6ba-4b62-902e-08b883fa7cd3','released-host',NULL,'2.0.0','1.2',60,'2027-01-02 09:49:02.000000','2027-01-02 09:49:02.000000',NULL,NULL,0,8,'926598e582c9f9fc5ecc4ec0ebe8ff4d3bb2e83e7445e36659f23804971a9280','[{"driver": "fpga", "status": "ok", "detail": "1 device", "warnings": []}, {"driver": "gpu", "status": "ok", "detail": "4 devices (1 withheld)", "warnings": []}, {"driver": "inferentia", "status": "ok", "detail": "4 devices", "warnings": []}, {"driver": "mdev", "status": "ok", "detail": "no devices", "warnings": []}, {"driver": "nic", "status": "ok", "detail": "no devices", "warnings": []}, {"driver": "nvme", "status": "ok", "detail": "no devices", "warnings": []}, {"driver": "pci", "status": "ok", "detail": "no devices", "warnings": []}, {"driver": "usb", "status": "ok", "detail": "1 device", "warnings": []}]','[]','[]','{"7c37fcee-c6db-5358-b085-b933b7ce5fa0": "3:5ddbec7d54a00776", "388ef45b-5013-5c9b-8dd8-f4b9ebb21cdc": "1:f679711de96a45ae", "4963f624-bb4f-5703-a22b-38f0c8f3168f": "2:c50002f5bbc771ed", "579ca397-a987-526d-93a4-5bde5d375d23": "1:f679711de96a45ae", "85b945ee-b6d7-5990-b3e0-84984c4bdaac": "1:f679711de96a45ae", "231b13cd-2624-5492-af88-e42f923150ae": "3:eabdc46cc43d4e1b", "2838c117-8ec1-5052-9f70-5d76b45acd6d": "3:9c7775a467055b9c", "f8f475bc-7a3b-592f-bb6f-e25f70e65ed1": "3:802f4ebcf69a5470", "b6ff746c-1a41-5f6f-b50b-e6658be7612c": "3:802f4ebcf69a5470", "c4f051df-6d1a-5ba5-9bf7-552f7e8f1c80": "3:802f4ebcf69a5470", "8fb5f700-e610-5f43-84b1-f78a2614c8f3": "4:ac8746b1e8bcba13", "0439346e-1da3-5391-a254-14f6356e7619": "2:f9447ab4a039789e", "01f72378-d6ba-4b62-902e-08b883fa7cd3": "1:new"}','2027-01-02 15:37:42.665729','2027-01-02 09:49:00.000000','2027-01-02 09:49:02.000000',NULL,0,'[]',NULL,NULL,1.7988833427560491562e+09,0,NULL);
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
INSERT INTO "retention" VALUES(1,'2027-01-02 09:48:59.000000',NULL,'2025-11-28 00:00:00.000000');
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
CREATE INDEX ix_accelerator_requests_project_id ON accelerator_requests (project_id);
CREATE INDEX ix_accelerator_requests_profile_id ON accelerator_requests (profile_id);
CREATE INDEX ix_attachments_pending ON attachments (pending);
CREATE INDEX ix_attachments_instance_uuid ON attachments (instance_uuid);
CREATE INDEX ix_attachments_device_uuid ON attachments (device_uuid);
CREATE INDEX ix_attachments_serial ON attachments (serial);
CREATE INDEX ix_attachments_ended_at ON attachments (ended_at);
CREATE INDEX ix_attachments_card_left ON attachments (card_left);
CREATE INDEX ix_charges_attachment_uuid ON charges (attachment_uuid);
CREATE INDEX ix_charges_ended_at ON charges (ended_at);
CREATE INDEX ix_accelerator_requests_delete_due ON accelerator_requests (delete_due);
CREATE INDEX ix_nonces_expires_at ON nonces (expires_at);
COMMIT;
