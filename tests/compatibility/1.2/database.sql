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
INSERT INTO "accelerator_requests" VALUES(1,'6cf95794-a0a3-453c-ad21-ed2c6f8eb219',NULL,1,0,'2027-01-02 16:15:20.000000',NULL,NULL,0,0);
INSERT INTO "accelerator_requests" VALUES(2,'a6681cf9-5eaf-4671-9f7c-87aeef6342c7',NULL,2,0,'2027-01-02 16:15:21.000000',NULL,NULL,0,0);
INSERT INTO "accelerator_requests" VALUES(3,'766a17b8-ca49-41a8-80ac-0161affd3c0d',NULL,3,0,'2027-01-02 16:15:21.000000',NULL,NULL,0,0);
INSERT INTO "accelerator_requests" VALUES(4,'234d4143-fe67-448a-b1cc-a33fe521eb06',NULL,3,0,'2027-01-02 16:15:21.000000',NULL,NULL,0,0);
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
	CONSTRAINT fk_attachments_device_id FOREIGN KEY(device_id) REFERENCES devices (id), 
	CONSTRAINT uniq_attachments0request_id UNIQUE (request_id), 
	CONSTRAINT uniq_attachments0uuid UNIQUE (uuid), 
	CONSTRAINT uniq_attachments0device_id_unit UNIQUE (device_id, unit), 
	CONSTRAINT fk_attachments_request_id FOREIGN KEY(request_id) REFERENCES accelerator_requests (id)
);
INSERT INTO "attachments" VALUES(1,'2027-01-02 16:15:20.000000','2027-01-02 16:15:21.000000','d0f22827-dadf-4d3d-9b7c-aa5bf9cdcf3e',1,6,NULL,0,'8ba85af8-dffa-4d1e-92a5-7cc23b567e8d',NULL,'released-host','2838c117-8ec1-5052-9f70-5d76b45acd6d','PGPU','{}','PCI','e6a2d124-4802-499a-912b-69593e8e1d4b','0000:3b:00.0',NULL,NULL,'[]',NULL,'2838c117-8ec1-5052-9f70-5d76b45acd6d','gpu_0000:3b:00.0@released-host','10de:1eb8','NVIDIA T4',NULL,'0000:3b/00.0',0,0,0,NULL,0,'2027-01-02 16:15:21.000000',NULL,'2027-01-02 16:15:21.000000',NULL,0,NULL,'10de:1eb8',NULL,0,0,NULL,NULL,0);
INSERT INTO "attachments" VALUES(2,'2027-01-02 16:15:21.000000','2027-01-02 16:15:21.000000','e69e2c87-4d42-416d-ae6b-2287d2bc3cca',2,10,NULL,0,'b96aa094-5747-4f2a-95c6-8a73d5a806a6',NULL,'released-host','8fb5f700-e610-5f43-84b1-f78a2614c8f3','VGPU','{}','MDEV','cdb991c4-381c-5295-8439-18cf0b40bf9c','0000:d8:00.0','nvidia-222',NULL,NULL,NULL,'8fb5f700-e610-5f43-84b1-f78a2614c8f3','gpu_0000:d8:00.0@released-host','10de:1eb8','NVIDIA T4',NULL,'0000:d8/00.0',0,0,0,NULL,0,'2027-01-02 16:15:21.000000',NULL,'2027-01-02 16:15:21.000000',NULL,0,NULL,'10de:1eb8','T4-4Q',0,0,NULL,NULL,0);
INSERT INTO "attachments" VALUES(3,'2027-01-02 16:15:21.000000','2027-01-02 16:15:21.000000','a319b2b4-499b-44b1-8417-316d419ce8d7',3,1,NULL,0,'93ca161e-1ef6-4ecf-b4da-b6589dce2264',NULL,'released-host','7c37fcee-c6db-5358-b085-b933b7ce5fa0','CUSTOM_INFERENTIA','{}','PCI','66ad52a0-3b09-4647-95a1-6f1d420b22f8','0000:00:1c.0',NULL,NULL,'[]',NULL,'388ef45b-5013-5c9b-8dd8-f4b9ebb21cdc','inferentia_0000:00:1c.0@released-host','1d0f:7064','AWS Inferentia',NULL,'0000:00/1c.0',0,0,0,NULL,0,'2027-01-02 16:15:21.000000',NULL,'2027-01-02 16:15:21.000000',NULL,0,NULL,'1d0f:7064',NULL,0,0,NULL,NULL,0);
INSERT INTO "attachments" VALUES(4,'2027-01-02 16:15:21.000000','2027-01-02 16:15:21.000000','94c97168-a6b6-4e02-ab61-9aa09a99a8e9',4,2,NULL,0,'93ca161e-1ef6-4ecf-b4da-b6589dce2264',NULL,'released-host','7c37fcee-c6db-5358-b085-b933b7ce5fa0','CUSTOM_INFERENTIA','{}','PCI','80255da1-ff1c-4b37-ae4a-997fb4fe5947','0000:00:1d.0',NULL,NULL,'[]',NULL,'4963f624-bb4f-5703-a22b-38f0c8f3168f','inferentia_0000:00:1d.0@released-host','1d0f:7064','AWS Inferentia',NULL,'0000:00/1d.0',0,0,0,NULL,0,'2027-01-02 16:15:21.000000',NULL,'2027-01-02 16:15:21.000000',NULL,0,NULL,'1d0f:7064',NULL,0,0,NULL,NULL,0);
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
INSERT INTO "attributes" VALUES(1,'05fe12f7-964d-4834-8df6-4dd85a5132d4',1,0,'cores','4','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(2,'acc6aec8-6d2e-4d46-aab3-5d3ed58ea1db',1,0,'iommu_group','1448','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(3,'86180632-0e20-4f1b-87f3-7c32c47c9b41',1,0,'memory_mib','8192','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(4,'93ab2c98-9a91-498a-8d75-16458bb4d884',1,0,'pci_class','0880','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(5,'d8800fcb-5c09-4be1-8049-244d754eba3e',1,0,'physical_path','0000:00/1c.0','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(6,'dbe7479f-4078-474d-9f13-770cea2b62f4',1,0,'rc','CUSTOM_INFERENTIA','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(7,'1556474c-3361-4068-a118-ede59552a23c',1,0,'trait0','CUSTOM_AWS_INF1','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(8,'6892b979-ebb6-438e-98ff-59c26f0142a6',1,0,'trait1','CUSTOM_AWS_NEURON','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(9,'f385f027-88bb-4d10-88cf-49fc9f5c339f',2,0,'cores','4','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(10,'c7b42acb-ffb3-41d3-900b-a9db2b129671',2,0,'iommu_group','1464','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(11,'75f4154c-d702-4cb2-9eb3-cbf5ef0d5c0a',2,0,'memory_mib','8192','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(12,'493d6552-7214-4138-896b-0c74b92c272c',2,0,'pci_class','0880','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(13,'7819dd30-a715-4782-9431-e3bc650956a5',2,0,'physical_path','0000:00/1d.0','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(14,'1c6502f6-a16b-4d6f-8137-f614af266625',2,0,'rc','CUSTOM_INFERENTIA','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(15,'83cec9be-93c0-4574-a223-9a75208dbce3',2,0,'trait0','CUSTOM_AWS_INF1','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(16,'f633a69d-18a9-4623-904d-b124765353ae',2,0,'trait1','CUSTOM_AWS_NEURON','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(17,'9035a01b-523e-4ff3-b24c-fa1c137983c2',3,0,'cores','4','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(18,'c7463bb0-32a8-42bf-b621-b240ce99b512',3,0,'iommu_group','1480','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(19,'55428391-be31-403e-87d5-d7043a7aaa3b',3,0,'memory_mib','8192','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(20,'b857394c-062a-479e-94a2-146bd3dcae45',3,0,'pci_class','0880','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(21,'49f68410-38ab-4a1c-bdd3-ad120dd51224',3,0,'physical_path','0000:00/1e.0','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(22,'ad525f11-46ba-434d-abc4-4d6697a9d014',3,0,'rc','CUSTOM_INFERENTIA','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(23,'23ede564-13df-4b32-bae2-7cc644fc1c0f',3,0,'trait0','CUSTOM_AWS_INF1','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(24,'ae3ba442-849f-4d5f-8256-7b14105b5366',3,0,'trait1','CUSTOM_AWS_NEURON','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(25,'8778749c-707c-454a-b97f-4cc99f23b261',4,0,'cores','4','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(26,'0adae302-0284-41bf-b442-0c1574efbd84',4,0,'iommu_group','1496','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(27,'8ebe901f-3436-4d76-bad6-70c760605ad1',4,0,'memory_mib','8192','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(28,'0f38ec79-2af4-4e4c-87e5-0584f349b113',4,0,'pci_class','0880','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(29,'83512153-9aab-41bb-b42a-5433594d8e92',4,0,'physical_path','0000:00/1f.0','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(30,'60403d93-19a2-4700-a2e9-f0c0421ebaed',4,0,'rc','CUSTOM_INFERENTIA','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(31,'4f3238af-7955-4e4d-8ff0-74d8511ede49',4,0,'trait0','CUSTOM_AWS_INF1','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(32,'832ee13c-2006-4f74-8490-16275dfc859e',4,0,'trait1','CUSTOM_AWS_NEURON','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(33,'bbd124aa-f6eb-4856-b102-9f684aa7ccf7',5,0,'fpga_family','intel','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(34,'16fe67b7-2b6b-4023-9092-b65f7f9bc71e',5,0,'function_id','d8424dc4a4a3c413f89e433683f9040b','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(35,'2922f4bb-dd77-4c28-93d4-26ae3c2d23ee',5,0,'interface_id','69528db6eb31577a8c3668f9faa081f6','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(36,'2272db66-c5cf-4606-974f-178dce8b7f3f',5,0,'iommu_group','99304','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(37,'25292036-986a-4f71-9a48-490ec470df39',5,0,'kernel_driver','dfl-pci','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(38,'b5e7c2ac-89e0-479b-8ae8-e2944cc4b2ec',5,0,'management_address','0000:18:00.0','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(39,'6695d845-a92d-4510-af1d-fa16ac0822fa',5,0,'pci_class','1200','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(40,'0915a495-230d-48ce-87f4-a68007aef440',5,0,'physical_path','0000:18/00.0','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(41,'fa9db41f-334d-4760-ba74-1a47a1f2ecd4',5,0,'rc','FPGA','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(42,'cae09096-71bc-462b-8161-9c0d3c444bba',5,0,'trait0','CUSTOM_FPGA_FUNCTION_ID_INTEL_D8424DC4A4A3C413F89E433683F9040B','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(43,'021a4637-9df3-4401-9017-063a359d7008',5,0,'trait1','CUSTOM_FPGA_INTEL','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(44,'d15bb627-52cb-41c4-85f3-a7146f1c82da',5,0,'trait2','CUSTOM_FPGA_INTEL_PAC_ARRIA10','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(45,'3dbb3a10-ce31-444d-8bc1-700485e885c4',5,0,'trait3','CUSTOM_FPGA_PRODUCT_ID_09C4','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(46,'3ca9f327-6077-428a-abfd-26c4651b5ef1',5,0,'trait4','CUSTOM_FPGA_REGION_INTEL_69528DB6EB31577A8C3668F9FAA081F6','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(47,'6cadd704-4264-469e-8b68-533a9d85ebc7',6,0,'iommu_group','242664','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(48,'32284313-a12c-420c-b00a-9eca4e008620',6,0,'pci_class','0302','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(49,'01feb352-4564-4908-9ac8-891e655ed6de',6,0,'physical_path','0000:3b/00.0','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(50,'dbcbb754-24f6-4b4a-a60f-d266f909c289',6,0,'rc','PGPU','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(51,'9dc84c05-d926-4b26-89db-2ebf78ee3879',6,0,'trait0','CUSTOM_GPU_NVIDIA','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(52,'b0f29bf0-2739-4c4d-96b2-42d16b8d962c',6,0,'trait1','CUSTOM_NVIDIA_1EB8','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(53,'f55ef225-dcfc-4342-92ee-163a52089258',6,0,'trait2','OWNER_CYBORG','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(54,'858b0421-efeb-4558-9ab2-2280a417c8d4',7,0,'iommu_group','386024','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(55,'cd6dd653-65b2-4ace-a0d9-5c57702ea5c9',7,0,'pci_class','0302','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(56,'63a42aa5-7ab0-4ec8-969f-88a3780530f7',7,0,'physical_path','0000:5e/00.0','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(57,'426c481b-6204-4724-a740-45c7e9b3c8ce',7,0,'rc','PGPU','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(58,'790e1599-1ada-48a8-b161-347b6d747956',7,0,'trait0','CUSTOM_GPU_NVIDIA','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(59,'d68e3ca9-4111-42c5-8cb1-e6d5ea2a7804',7,0,'trait1','CUSTOM_NVIDIA_1EB8','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(60,'b336c032-25df-4759-9a5d-b14e72f1f169',7,0,'trait2','OWNER_CYBORG','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(61,'9c653334-cf87-4950-a5ab-32b383b047cd',8,0,'iommu_group','549864','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(62,'e3d27c1f-569f-4e6e-b7e3-1fdb44070f51',8,0,'pci_class','0302','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(63,'dc432e17-aed9-42a3-b094-df99907e9023',8,0,'physical_path','0000:86/00.0','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(64,'ce23292a-b9b4-4690-aa17-a1370f9fe59f',8,0,'rc','PGPU','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(65,'164af043-4b8f-42a7-989b-3148e4cec5b5',8,0,'trait0','CUSTOM_GPU_NVIDIA','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(66,'5f2d32ff-4c35-45d4-aadb-7055e2b6f938',8,0,'trait1','CUSTOM_NVIDIA_1EB8','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(67,'36e6d4d6-da14-4cfc-a989-ca4d04106598',8,0,'trait2','OWNER_CYBORG','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(68,'a9de920c-98da-4987-a749-d56b0b9557f9',9,0,'iommu_group','717800','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(69,'85eeb626-464c-4820-975b-e7bab86060d6',9,0,'pci_class','0302','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(70,'34f016c0-baea-46c2-8e62-782311dd5caf',9,0,'physical_path','0000:af/00.0','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(71,'cacdbc72-afe8-4f7e-8284-ac1fc618f82e',9,0,'rc','PGPU','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(72,'3a0e50e4-8c82-45e8-8dbf-ed7036d4f27e',9,0,'trait0','CUSTOM_GPU_NVIDIA','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(73,'0423491c-a59b-4635-b902-ebb78a1f3c2f',9,0,'trait1','CUSTOM_NVIDIA_1EB8','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(74,'729a9501-6761-4ce5-a43f-7671fb141e3b',9,0,'trait2','OWNER_CYBORG','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(75,'3f8a45df-5ad0-4643-931b-f9040af76b81',10,0,'iommu_group','885736','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(76,'3ff7433d-ad12-4c3f-ad98-2d2f8c9b6197',10,0,'kernel_driver','nvidia','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(77,'ab08811d-79bf-4cd9-9a7b-b24710527d17',10,0,'pci_class','0302','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(78,'649c305b-32b4-45c3-8d41-3405ddc6e6f3',10,0,'physical_path','0000:d8/00.0','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(79,'8adf34af-035f-4a4c-b2e9-8f2fe1efd2af',10,0,'vgpu_name','GRID T4-4Q','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(80,'f9ea3d9e-adc7-4233-bde7-f699ea20cd8c',10,0,'vgpu_type','nvidia-222','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(81,'a23c09d7-4ea6-4003-a699-61af200d3ca2',10,0,'rc','VGPU','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(82,'44e02b7d-2f39-479c-b9d6-639b81aaa47d',10,0,'trait0','CUSTOM_GPU_NVIDIA','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(83,'3064a576-0912-49fe-af63-7a95ce6fcc2f',10,0,'trait1','CUSTOM_NVIDIA_1EB8_T4_4Q','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(84,'c5950887-1097-436f-adeb-48dbde475435',10,0,'trait2','OWNER_CYBORG','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(85,'578842aa-66ff-4675-a3f1-74e43fcb660b',11,0,'busnum','2','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(86,'f2f58414-308c-46b3-9ebc-ee6223f97cbe',11,0,'devnum','2','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(87,'dd081c8e-0e3d-4d8e-afbb-175075837129',11,0,'other_ids','18d1:9302','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(88,'e2285be8-1dc7-475b-854e-adef1808c952',11,0,'physical_path','0000:00/14.0/usb/1','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(89,'e45dff4f-5521-47a7-871e-d4e9c49976c7',11,0,'speed_mbps','5000','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(90,'4d3b5fef-d371-4aee-aa6c-80cccf30d27d',11,0,'sysfs_name','2-1','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(91,'aefa91a3-9e2b-45da-a208-0e9f7cd5ebbf',11,0,'rc','CUSTOM_EDGE_TPU','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(92,'e2c94c98-c9ff-4bbb-b902-7dda2f5c56ae',11,0,'trait0','CUSTOM_USB_EDGE_TPU','2027-01-02 16:15:19.000000',NULL);
INSERT INTO "attributes" VALUES(93,'5a3e4dc4-cbbd-421c-b9c6-c5af0cb0b0e1',5,1,'trait_rack','CUSTOM_RACK_7','2027-01-02 16:15:20.000000',NULL);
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
INSERT INTO "charges" VALUES(1,'2027-01-02 16:15:21.000000',NULL,'d0f22827-dadf-4d3d-9b7c-aa5bf9cdcf3e','8ba85af8-dffa-4d1e-92a5-7cc23b567e8d',NULL,'PGPU','NVIDIA T4','10de:1eb8',NULL,NULL,'2838c117-8ec1-5052-9f70-5d76b45acd6d','gpu_0000:3b:00.0@released-host',NULL,'2027-01-02 16:15:21.000000',NULL,0);
INSERT INTO "charges" VALUES(2,'2027-01-02 16:15:21.000000',NULL,'e69e2c87-4d42-416d-ae6b-2287d2bc3cca','b96aa094-5747-4f2a-95c6-8a73d5a806a6',NULL,'VGPU','NVIDIA T4','10de:1eb8','T4-4Q','nvidia-222','8fb5f700-e610-5f43-84b1-f78a2614c8f3','gpu_0000:d8:00.0@released-host',NULL,'2027-01-02 16:15:21.000000',NULL,0);
INSERT INTO "charges" VALUES(3,'2027-01-02 16:15:21.000000',NULL,'a319b2b4-499b-44b1-8417-316d419ce8d7','93ca161e-1ef6-4ecf-b4da-b6589dce2264',NULL,'CUSTOM_INFERENTIA','AWS Inferentia','1d0f:7064',NULL,NULL,'388ef45b-5013-5c9b-8dd8-f4b9ebb21cdc','inferentia_0000:00:1c.0@released-host',NULL,'2027-01-02 16:15:21.000000',NULL,0);
INSERT INTO "charges" VALUES(4,'2027-01-02 16:15:21.000000',NULL,'94c97168-a6b6-4e02-ab61-9aa09a99a8e9','93ca161e-1ef6-4ecf-b4da-b6589dce2264',NULL,'CUSTOM_INFERENTIA','AWS Inferentia','1d0f:7064',NULL,NULL,'4963f624-bb4f-5703-a22b-38f0c8f3168f','inferentia_0000:00:1d.0@released-host',NULL,'2027-01-02 16:15:21.000000',NULL,0);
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
INSERT INTO "device_profiles" VALUES(1,'00866f69-a61f-419f-b67c-e34dd6d1776f','profile-9fa0d00d',NULL,'[{"resources:PGPU": "1"}]','2027-01-02 16:15:20.000000',NULL,NULL);
INSERT INTO "device_profiles" VALUES(2,'8f849d41-3c7c-4016-90c0-5063d7828a9c','profile-af0a16d9',NULL,'[{"resources:VGPU": "1"}]','2027-01-02 16:15:21.000000',NULL,NULL);
INSERT INTO "device_profiles" VALUES(3,'0a84cf90-3a4c-4768-ab66-3c211137a39e','profile-2464d536',NULL,'[{"resources:CUSTOM_INFERENTIA": "2"}]','2027-01-02 16:15:21.000000',NULL,NULL);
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
INSERT INTO "devices" VALUES(1,'388ef45b-5013-5c9b-8dd8-f4b9ebb21cdc',1,'pci:0000:00:1c.0','inferentia_0000:00:1c.0','{"driver": "inferentia", "bus": "pci", "address": "0000:00:1c.0", "kind": "AICHIP", "vendor_id": "1d0f", "product_id": "7064", "resource_class": "CUSTOM_INFERENTIA", "total": 1, "traits": ["CUSTOM_AWS_INF1", "CUSTOM_AWS_NEURON"], "numa_node": null, "model": "AWS Inferentia", "identity": "1d0f:7064", "serial": null, "path": "0000:00/1c.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": {"group": "inferentia_group0", "topology": "chain", "size": 4, "index": 0, "sets": [], "peers": null}, "handles": [{"type": "PCI", "address": "0000:00:1c.0", "mdev_type": null, "physical_network": null, "managed": true}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"cores": "4", "iommu_group": "1448", "memory_mib": "8192", "pci_class": "0880", "physical_path": "0000:00/1c.0"}, "host_use": null, "in_use": null, "keeps_data": null, "reuse_uncleaned": false, "driver_work": false, "release_erases": true, "companions": [], "board": null, "switches": [], "error_counts": {}, "shapes": [], "users": [], "open_mdevs": [], "cleaning": null, "cleaning_obstacle": null, "board_caveat": null, "precheck_stamp": null, "narrow_link": false, "vgpu_vfs": [], "unknown_total": null}','inferentia','AICHIP','1d0f','7c37fcee-c6db-5358-b085-b933b7ce5fa0','{}','available',NULL,NULL,NULL,NULL,NULL,'{}','2027-01-02 16:15:19.000000','2027-01-02 16:15:19.000000',1,'CUSTOM_INFERENTIA','AWS Inferentia','ok',' CUSTOM_AWS_INF1 CUSTOM_AWS_NEURON ',0,NULL,NULL,NULL,0,NULL,0,0,NULL,0,'','',NULL,NULL,NULL,NULL,NULL,'1d0f:7064',NULL,NULL);
INSERT INTO "devices" VALUES(2,'4963f624-bb4f-5703-a22b-38f0c8f3168f',1,'pci:0000:00:1d.0','inferentia_0000:00:1d.0','{"driver": "inferentia", "bus": "pci", "address": "0000:00:1d.0", "kind": "AICHIP", "vendor_id": "1d0f", "product_id": "7064", "resource_class": "CUSTOM_INFERENTIA", "total": 1, "traits": ["CUSTOM_AWS_INF1", "CUSTOM_AWS_NEURON"], "numa_node": null, "model": "AWS Inferentia", "identity": "1d0f:7064", "serial": null, "path": "0000:00/1d.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": {"group": "inferentia_group0", "topology": "chain", "size": 4, "index": 1, "sets": [], "peers": null}, "handles": [{"type": "PCI", "address": "0000:00:1d.0", "mdev_type": null, "physical_network": null, "managed": true}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"cores": "4", "iommu_group": "1464", "memory_mib": "8192", "pci_class": "0880", "physical_path": "0000:00/1d.0"}, "host_use": null, "in_use": null, "keeps_data": null, "reuse_uncleaned": false, "driver_work": false, "release_erases": true, "companions": [], "board": null, "switches": [], "error_counts": {}, "shapes": [], "users": [], "open_mdevs": [], "cleaning": null, "cleaning_obstacle": null, "board_caveat": null, "precheck_stamp": null, "narrow_link": false, "vgpu_vfs": [], "unknown_total": null}','inferentia','AICHIP','1d0f','7c37fcee-c6db-5358-b085-b933b7ce5fa0','{}','available',NULL,NULL,NULL,NULL,NULL,'{}','2027-01-02 16:15:19.000000','2027-01-02 16:15:21.000000',1,'CUSTOM_INFERENTIA','AWS Inferentia','ok',' CUSTOM_AWS_INF1 CUSTOM_AWS_NEURON ',0,NULL,NULL,NULL,0,NULL,0,1,NULL,0,'','',NULL,NULL,NULL,NULL,NULL,'1d0f:7064',NULL,NULL);
INSERT INTO "devices" VALUES(3,'579ca397-a987-526d-93a4-5bde5d375d23',1,'pci:0000:00:1e.0','inferentia_0000:00:1e.0','{"driver": "inferentia", "bus": "pci", "address": "0000:00:1e.0", "kind": "AICHIP", "vendor_id": "1d0f", "product_id": "7064", "resource_class": "CUSTOM_INFERENTIA", "total": 1, "traits": ["CUSTOM_AWS_INF1", "CUSTOM_AWS_NEURON"], "numa_node": null, "model": "AWS Inferentia", "identity": "1d0f:7064", "serial": null, "path": "0000:00/1e.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": {"group": "inferentia_group0", "topology": "chain", "size": 4, "index": 2, "sets": [], "peers": null}, "handles": [{"type": "PCI", "address": "0000:00:1e.0", "mdev_type": null, "physical_network": null, "managed": true}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"cores": "4", "iommu_group": "1480", "memory_mib": "8192", "pci_class": "0880", "physical_path": "0000:00/1e.0"}, "host_use": null, "in_use": null, "keeps_data": null, "reuse_uncleaned": false, "driver_work": false, "release_erases": true, "companions": [], "board": null, "switches": [], "error_counts": {}, "shapes": [], "users": [], "open_mdevs": [], "cleaning": null, "cleaning_obstacle": null, "board_caveat": null, "precheck_stamp": null, "narrow_link": false, "vgpu_vfs": [], "unknown_total": null}','inferentia','AICHIP','1d0f','7c37fcee-c6db-5358-b085-b933b7ce5fa0','{}','available',NULL,NULL,NULL,NULL,NULL,'{}','2027-01-02 16:15:19.000000','2027-01-02 16:15:19.000000',1,'CUSTOM_INFERENTIA','AWS Inferentia','ok',' CUSTOM_AWS_INF1 CUSTOM_AWS_NEURON ',0,NULL,NULL,NULL,0,NULL,0,0,NULL,0,'','',NULL,NULL,NULL,NULL,NULL,'1d0f:7064',NULL,NULL);
INSERT INTO "devices" VALUES(4,'85b945ee-b6d7-5990-b3e0-84984c4bdaac',1,'pci:0000:00:1f.0','inferentia_0000:00:1f.0','{"driver": "inferentia", "bus": "pci", "address": "0000:00:1f.0", "kind": "AICHIP", "vendor_id": "1d0f", "product_id": "7064", "resource_class": "CUSTOM_INFERENTIA", "total": 1, "traits": ["CUSTOM_AWS_INF1", "CUSTOM_AWS_NEURON"], "numa_node": null, "model": "AWS Inferentia", "identity": "1d0f:7064", "serial": null, "path": "0000:00/1f.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": {"group": "inferentia_group0", "topology": "chain", "size": 4, "index": 3, "sets": [], "peers": null}, "handles": [{"type": "PCI", "address": "0000:00:1f.0", "mdev_type": null, "physical_network": null, "managed": true}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"cores": "4", "iommu_group": "1496", "memory_mib": "8192", "pci_class": "0880", "physical_path": "0000:00/1f.0"}, "host_use": null, "in_use": null, "keeps_data": null, "reuse_uncleaned": false, "driver_work": false, "release_erases": true, "companions": [], "board": null, "switches": [], "error_counts": {}, "shapes": [], "users": [], "open_mdevs": [], "cleaning": null, "cleaning_obstacle": null, "board_caveat": null, "precheck_stamp": null, "narrow_link": false, "vgpu_vfs": [], "unknown_total": null}','inferentia','AICHIP','1d0f','7c37fcee-c6db-5358-b085-b933b7ce5fa0','{}','available',NULL,NULL,NULL,NULL,NULL,'{}','2027-01-02 16:15:19.000000','2027-01-02 16:15:19.000000',1,'CUSTOM_INFERENTIA','AWS Inferentia','ok',' CUSTOM_AWS_INF1 CUSTOM_AWS_NEURON ',0,NULL,NULL,NULL,0,NULL,0,0,NULL,0,'','',NULL,NULL,NULL,NULL,NULL,'1d0f:7064',NULL,NULL);
INSERT INTO "devices" VALUES(5,'231b13cd-2624-5492-af88-e42f923150ae',1,'pci:0000:18:00.0','fpga_0000:18:00.0','{"driver": "fpga", "bus": "pci", "address": "0000:18:00.0", "kind": "FPGA", "vendor_id": "8086", "product_id": "09c4", "resource_class": "FPGA", "total": 1, "traits": ["CUSTOM_FPGA_FUNCTION_ID_INTEL_D8424DC4A4A3C413F89E433683F9040B", "CUSTOM_FPGA_INTEL", "CUSTOM_FPGA_INTEL_PAC_ARRIA10", "CUSTOM_FPGA_PRODUCT_ID_09C4", "CUSTOM_FPGA_REGION_INTEL_69528DB6EB31577A8C3668F9FAA081F6"], "numa_node": null, "model": "Intel PAC Arria10", "identity": "8086:09c4", "serial": null, "path": "0000:18/00.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": null, "handles": [{"type": "PCI", "address": "0000:18:00.0", "mdev_type": null, "physical_network": null, "managed": true}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"fpga_family": "intel", "function_id": "d8424dc4a4a3c413f89e433683f9040b", "interface_id": "69528db6eb31577a8c3668f9faa081f6", "iommu_group": "99304", "kernel_driver": "dfl-pci", "management_address": "0000:18:00.0", "pci_class": "1200", "physical_path": "0000:18/00.0"}, "host_use": null, "in_use": null, "keeps_data": null, "reuse_uncleaned": false, "driver_work": false, "release_erases": true, "companions": [], "board": null, "switches": [], "error_counts": {}, "shapes": [], "users": [], "open_mdevs": [], "cleaning": null, "cleaning_obstacle": null, "board_caveat": null, "precheck_stamp": null, "narrow_link": false, "vgpu_vfs": [], "unknown_total": null}','fpga','FPGA','8086',NULL,'{}','available',NULL,NULL,NULL,NULL,NULL,'{}','2027-01-02 16:15:19.000000','2027-01-02 16:15:19.000000',1,'FPGA','Intel PAC Arria10','ok',' CUSTOM_FPGA_FUNCTION_ID_INTEL_D8424DC4A4A3C413F89E433683F9040B CUSTOM_FPGA_INTEL CUSTOM_FPGA_INTEL_PAC_ARRIA10 CUSTOM_FPGA_PRODUCT_ID_09C4 CUSTOM_FPGA_REGION_INTEL_69528DB6EB31577A8C3668F9FAA081F6 ',0,NULL,NULL,NULL,0,NULL,0,0,NULL,0,'','',NULL,NULL,NULL,NULL,NULL,'8086:09c4',NULL,NULL);
INSERT INTO "devices" VALUES(6,'2838c117-8ec1-5052-9f70-5d76b45acd6d',1,'pci:0000:3b:00.0','gpu_0000:3b:00.0','{"driver": "gpu", "bus": "pci", "address": "0000:3b:00.0", "kind": "GPU", "vendor_id": "10de", "product_id": "1eb8", "resource_class": "PGPU", "total": 1, "traits": ["CUSTOM_GPU_NVIDIA", "CUSTOM_NVIDIA_1EB8", "OWNER_CYBORG"], "numa_node": null, "model": "NVIDIA T4", "identity": "10de:1eb8", "serial": null, "path": "0000:3b/00.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": null, "handles": [{"type": "PCI", "address": "0000:3b:00.0", "mdev_type": null, "physical_network": null, "managed": true}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"iommu_group": "242664", "pci_class": "0302", "physical_path": "0000:3b/00.0"}, "host_use": null, "in_use": null, "keeps_data": null, "reuse_uncleaned": false, "driver_work": false, "release_erases": true, "companions": [], "board": null, "switches": [], "error_counts": {}, "shapes": [], "users": [], "open_mdevs": [], "cleaning": null, "cleaning_obstacle": null, "board_caveat": null, "precheck_stamp": null, "narrow_link": false, "vgpu_vfs": [], "unknown_total": null}','gpu','GPU','10de',NULL,'{}','available',NULL,NULL,NULL,NULL,NULL,'{}','2027-01-02 16:15:19.000000','2027-01-02 16:15:19.000000',1,'PGPU','NVIDIA T4','ok',' CUSTOM_GPU_NVIDIA CUSTOM_NVIDIA_1EB8 OWNER_CYBORG ',0,NULL,NULL,NULL,0,NULL,0,0,NULL,0,'','',NULL,NULL,NULL,NULL,NULL,'10de:1eb8',NULL,NULL);
INSERT INTO "devices" VALUES(7,'f8f475bc-7a3b-592f-bb6f-e25f70e65ed1',1,'pci:0000:5e:00.0','gpu_0000:5e:00.0','{"driver": "gpu", "bus": "pci", "address": "0000:5e:00.0", "kind": "GPU", "vendor_id": "10de", "product_id": "1eb8", "resource_class": "PGPU", "total": 1, "traits": ["CUSTOM_GPU_NVIDIA", "CUSTOM_NVIDIA_1EB8", "OWNER_CYBORG"], "numa_node": null, "model": "NVIDIA T4", "identity": "10de:1eb8", "serial": null, "path": "0000:5e/00.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": null, "handles": [{"type": "PCI", "address": "0000:5e:00.0", "mdev_type": null, "physical_network": null, "managed": true}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"iommu_group": "386024", "pci_class": "0302", "physical_path": "0000:5e/00.0"}, "host_use": null, "in_use": null, "keeps_data": null, "reuse_uncleaned": false, "driver_work": false, "release_erases": true, "companions": [], "board": null, "switches": [], "error_counts": {}, "shapes": [], "users": [], "open_mdevs": [], "cleaning": null, "cleaning_obstacle": null, "board_caveat": null, "precheck_stamp": null, "narrow_link": false, "vgpu_vfs": [], "unknown_total": null}','gpu','GPU','10de',NULL,'{"disabled": "disabled: fan"}','disabled',NULL,NULL,NULL,NULL,NULL,'{}','2027-01-02 16:15:19.000000','2027-01-02 16:15:20.000000',1,'PGPU','NVIDIA T4','ok',' CUSTOM_GPU_NVIDIA CUSTOM_NVIDIA_1EB8 OWNER_CYBORG ',0,NULL,NULL,NULL,0,NULL,0,0,NULL,0,'','',NULL,NULL,'{"disabled": "disabled: fan"}',NULL,NULL,'10de:1eb8',NULL,NULL);
INSERT INTO "devices" VALUES(8,'b6ff746c-1a41-5f6f-b50b-e6658be7612c',1,'pci:0000:86:00.0','gpu_0000:86:00.0','{"driver": "gpu", "bus": "pci", "address": "0000:86:00.0", "kind": "GPU", "vendor_id": "10de", "product_id": "1eb8", "resource_class": "PGPU", "total": 1, "traits": ["CUSTOM_GPU_NVIDIA", "CUSTOM_NVIDIA_1EB8", "OWNER_CYBORG"], "numa_node": null, "model": "NVIDIA T4", "identity": "10de:1eb8", "serial": null, "path": "0000:86/00.0", "withheld": null, "health": {"state": "failed", "reason": "1 fatal PCIe error", "lasting": true}, "warnings": [], "link": null, "handles": [{"type": "PCI", "address": "0000:86:00.0", "mdev_type": null, "physical_network": null, "managed": true}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"iommu_group": "549864", "pci_class": "0302", "physical_path": "0000:86/00.0"}, "host_use": null, "in_use": null, "keeps_data": null, "reuse_uncleaned": false, "driver_work": false, "release_erases": true, "companions": [], "board": null, "switches": [], "error_counts": {}, "shapes": [], "users": [], "open_mdevs": [], "cleaning": null, "cleaning_obstacle": null, "board_caveat": null, "precheck_stamp": null, "narrow_link": false, "vgpu_vfs": [], "unknown_total": null}','gpu','GPU','10de',NULL,'{"fault": "1 fatal PCIe error"}','withheld','1 fatal PCIe error',NULL,NULL,NULL,NULL,'{}','2027-01-02 16:15:19.000000','2027-01-02 16:15:20.000000',1,'PGPU','NVIDIA T4','failed',' CUSTOM_GPU_NVIDIA CUSTOM_NVIDIA_1EB8 OWNER_CYBORG ',0,NULL,NULL,NULL,0,NULL,0,0,NULL,0,'','',NULL,NULL,'{"faults": ["1 fatal PCIe error"]}','fault','2000-01-01 00:00:00.000000','10de:1eb8',NULL,NULL);
INSERT INTO "devices" VALUES(9,'c4f051df-6d1a-5ba5-9bf7-552f7e8f1c80',1,'pci:0000:af:00.0','gpu_0000:af:00.0','{"driver": "gpu", "bus": "pci", "address": "0000:af:00.0", "kind": "GPU", "vendor_id": "10de", "product_id": "1eb8", "resource_class": "PGPU", "total": 1, "traits": ["CUSTOM_GPU_NVIDIA", "CUSTOM_NVIDIA_1EB8", "OWNER_CYBORG"], "numa_node": null, "model": "NVIDIA T4", "identity": "10de:1eb8", "serial": null, "path": "0000:af/00.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": null, "handles": [{"type": "PCI", "address": "0000:af:00.0", "mdev_type": null, "physical_network": null, "managed": true}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"iommu_group": "717800", "pci_class": "0302", "physical_path": "0000:af/00.0"}, "host_use": null, "in_use": null, "keeps_data": null, "reuse_uncleaned": false, "driver_work": false, "release_erases": true, "companions": [], "board": null, "switches": [], "error_counts": {}, "shapes": [], "users": [], "open_mdevs": [], "cleaning": null, "cleaning_obstacle": null, "board_caveat": null, "precheck_stamp": null, "narrow_link": false, "vgpu_vfs": [], "unknown_total": null}','gpu','GPU','10de',NULL,'{"missing": "missing: it is not there"}','missing',NULL,NULL,NULL,NULL,NULL,'{}','2027-01-02 16:15:19.000000','2027-01-02 16:15:20.000000',1,'PGPU','NVIDIA T4','ok',' CUSTOM_GPU_NVIDIA CUSTOM_NVIDIA_1EB8 OWNER_CYBORG ',0,NULL,NULL,NULL,0,NULL,0,0,NULL,0,'','',NULL,NULL,'{"missing": "missing: it is not there"}','missing','2000-01-01 00:00:00.000000','10de:1eb8',NULL,NULL);
INSERT INTO "devices" VALUES(10,'8fb5f700-e610-5f43-84b1-f78a2614c8f3',1,'pci:0000:d8:00.0','gpu_0000:d8:00.0','{"driver": "gpu", "bus": "pci", "address": "0000:d8:00.0", "kind": "GPU", "vendor_id": "10de", "product_id": "1eb8", "resource_class": "VGPU", "total": 4, "traits": ["CUSTOM_GPU_NVIDIA", "CUSTOM_NVIDIA_1EB8_T4_4Q", "OWNER_CYBORG"], "numa_node": null, "model": "NVIDIA T4", "identity": "10de:1eb8", "serial": null, "path": "0000:d8/00.0", "withheld": null, "health": {"state": "ok", "reason": "", "lasting": false}, "warnings": [], "link": null, "handles": [{"type": "MDEV", "address": "0000:d8:00.0", "mdev_type": "nvidia-222", "physical_network": null, "managed": true}, {"type": "MDEV", "address": "0000:d8:00.0", "mdev_type": "nvidia-222", "physical_network": null, "managed": true}, {"type": "MDEV", "address": "0000:d8:00.0", "mdev_type": "nvidia-222", "physical_network": null, "managed": true}, {"type": "MDEV", "address": "0000:d8:00.0", "mdev_type": "nvidia-222", "physical_network": null, "managed": true}], "instances": {}, "aliases": [], "reenumerates": false, "attributes": {"iommu_group": "885736", "kernel_driver": "nvidia", "pci_class": "0302", "physical_path": "0000:d8/00.0", "vgpu_name": "GRID T4-4Q", "vgpu_type": "nvidia-222"}, "host_use": null, "in_use": null, "keeps_data": false, "reuse_uncleaned": false, "driver_work": false, "release_erases": true, "companions": [], "board": null, "switches": [], "error_counts": {}, "shapes": [], "users": [], "open_mdevs": [], "cleaning": null, "cleaning_obstacle": null, "board_caveat": null, "precheck_stamp": null, "narrow_link": false, "vgpu_vfs": [], "unknown_total": null}','gpu','GPU','10de',NULL,'{}','available',NULL,NULL,NULL,NULL,NULL,'{}','2027-01-02 16:15:19.000000','2027-01-02 16:15:21.000000',4,'VGPU','NVIDIA T4','ok',' CUSTOM_GPU_NVIDIA CUSTOM_NVIDIA_1EB8_T4_4Q OWNER_CYBORG ',0,NULL,NULL,NULL,0,NULL,0,1,NULL,0,'','',NULL,NULL,'{"was_probed": true}',NULL,NULL,'10de:1eb8','T4-4Q','nvidia-222');
INSERT INTO "devices" VALUES(11,'0439346e-1da3-5391-a254-14f6356e7619',1,'usb:0000:00:14.0-1','usb_0000:00:14.0-1','{"driver": "usb", "bus": "usb", "address": "0000:00:14.0-1", "kind": "AICHIP", "vendor_id": "1a6e", "product_id": "089a", "resource_class": "CUSTOM_EDGE_TPU", "total": 1, "traits": ["CUSTOM_USB_EDGE_TPU"], "numa_node": null, "model": "Edge TPU", "identity": "1a6e:089a", "serial": null, "path": "0000:00/14.0/usb/1", "withheld": null, "health": {"state": "unknown", "reason": "no health data", "lasting": false}, "warnings": [], "link": null, "handles": [{"type": "USB", "address": "0000:00:14.0-1", "mdev_type": null, "physical_network": null, "managed": true}], "instances": {}, "aliases": [], "reenumerates": true, "attributes": {"busnum": "2", "devnum": "2", "other_ids": "18d1:9302", "physical_path": "0000:00/14.0/usb/1", "speed_mbps": "5000", "sysfs_name": "2-1"}, "host_use": null, "in_use": null, "keeps_data": null, "reuse_uncleaned": false, "driver_work": false, "release_erases": true, "companions": [], "board": null, "switches": [], "error_counts": {}, "shapes": [], "users": [], "open_mdevs": [], "cleaning": null, "cleaning_obstacle": null, "board_caveat": null, "precheck_stamp": null, "narrow_link": false, "vgpu_vfs": [], "unknown_total": null}','usb','AICHIP','1a6e',NULL,'{}','available',NULL,NULL,NULL,NULL,NULL,'{}','2027-01-02 16:15:19.000000','2027-01-02 16:15:19.000000',1,'CUSTOM_EDGE_TPU','Edge TPU','unknown',' CUSTOM_USB_EDGE_TPU ',0,NULL,NULL,NULL,0,NULL,0,0,NULL,0,'','',NULL,NULL,NULL,NULL,NULL,'1a6e:089a',NULL,NULL);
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
INSERT INTO "events" VALUES(1,'2027-01-02 16:15:19.000000',NULL,'appeared','388ef45b-5013-5c9b-8dd8-f4b9ebb21cdc','inferentia_0000:00:1c.0@released-host','1d0f:7064',NULL,NULL,NULL,NULL,'AWS Inferentia 1d0f:7064, path 0000:00/1c.0');
INSERT INTO "events" VALUES(2,'2027-01-02 16:15:19.000000',NULL,'appeared','4963f624-bb4f-5703-a22b-38f0c8f3168f','inferentia_0000:00:1d.0@released-host','1d0f:7064',NULL,NULL,NULL,NULL,'AWS Inferentia 1d0f:7064, path 0000:00/1d.0');
INSERT INTO "events" VALUES(3,'2027-01-02 16:15:19.000000',NULL,'appeared','579ca397-a987-526d-93a4-5bde5d375d23','inferentia_0000:00:1e.0@released-host','1d0f:7064',NULL,NULL,NULL,NULL,'AWS Inferentia 1d0f:7064, path 0000:00/1e.0');
INSERT INTO "events" VALUES(4,'2027-01-02 16:15:19.000000',NULL,'appeared','85b945ee-b6d7-5990-b3e0-84984c4bdaac','inferentia_0000:00:1f.0@released-host','1d0f:7064',NULL,NULL,NULL,NULL,'AWS Inferentia 1d0f:7064, path 0000:00/1f.0');
INSERT INTO "events" VALUES(5,'2027-01-02 16:15:19.000000',NULL,'appeared','231b13cd-2624-5492-af88-e42f923150ae','fpga_0000:18:00.0@released-host','8086:09c4',NULL,NULL,NULL,NULL,'Intel PAC Arria10 8086:09c4, path 0000:18/00.0');
INSERT INTO "events" VALUES(6,'2027-01-02 16:15:19.000000',NULL,'appeared','2838c117-8ec1-5052-9f70-5d76b45acd6d','gpu_0000:3b:00.0@released-host','10de:1eb8',NULL,NULL,NULL,NULL,'NVIDIA T4 10de:1eb8, path 0000:3b/00.0');
INSERT INTO "events" VALUES(7,'2027-01-02 16:15:19.000000',NULL,'appeared','f8f475bc-7a3b-592f-bb6f-e25f70e65ed1','gpu_0000:5e:00.0@released-host','10de:1eb8',NULL,NULL,NULL,NULL,'NVIDIA T4 10de:1eb8, path 0000:5e/00.0');
INSERT INTO "events" VALUES(8,'2027-01-02 16:15:19.000000',NULL,'appeared','b6ff746c-1a41-5f6f-b50b-e6658be7612c','gpu_0000:86:00.0@released-host','10de:1eb8',NULL,NULL,NULL,NULL,'NVIDIA T4 10de:1eb8, path 0000:86/00.0');
INSERT INTO "events" VALUES(9,'2027-01-02 16:15:19.000000',NULL,'appeared','c4f051df-6d1a-5ba5-9bf7-552f7e8f1c80','gpu_0000:af:00.0@released-host','10de:1eb8',NULL,NULL,NULL,NULL,'NVIDIA T4 10de:1eb8, path 0000:af/00.0');
INSERT INTO "events" VALUES(10,'2027-01-02 16:15:19.000000',NULL,'appeared','8fb5f700-e610-5f43-84b1-f78a2614c8f3','gpu_0000:d8:00.0@released-host','10de:1eb8',NULL,NULL,NULL,NULL,'NVIDIA T4 10de:1eb8, path 0000:d8/00.0');
INSERT INTO "events" VALUES(11,'2027-01-02 16:15:19.000000',NULL,'appeared','0439346e-1da3-5391-a254-14f6356e7619','usb_0000:00:14.0-1@released-host','1a6e:089a',NULL,NULL,NULL,NULL,'Edge TPU 1a6e:089a, path 0000:00/14.0/usb/1');
INSERT INTO "events" VALUES(12,'2027-01-02 16:15:20.000000',NULL,'disabled','f8f475bc-7a3b-592f-bb6f-e25f70e65ed1','gpu_0000:5e:00.0@released-host','10de:1eb8',NULL,NULL,NULL,'disabled','disabled: fan');
INSERT INTO "events" VALUES(13,'2027-01-02 16:15:20.000000',NULL,'withheld','b6ff746c-1a41-5f6f-b50b-e6658be7612c','gpu_0000:86:00.0@released-host','10de:1eb8',NULL,NULL,NULL,'fault','1 fatal PCIe error');
INSERT INTO "events" VALUES(14,'2027-01-02 16:15:20.000000',NULL,'withheld','c4f051df-6d1a-5ba5-9bf7-552f7e8f1c80','gpu_0000:af:00.0@released-host','10de:1eb8',NULL,NULL,NULL,'missing','missing: it is not there');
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
INSERT INTO "hosts" VALUES(1,'released-host','b77dcbda1d7ac0a8c4a142a0d2537b77f91602dbb94f4fa8950dd3c6e3142c89','4d01c291-0251-46ca-a9bc-074af2f66c1e','released-host',NULL,'2.0.0','1.2',60,'2027-01-02 16:15:22.000000','2027-01-02 16:15:22.000000',NULL,NULL,0,8,'f4f0638d9e81f3729f9946a530e2f2cd9b52ff651cf61bb077f3ce861ddf3980','[{"driver": "fpga", "status": "ok", "detail": "1 device", "warnings": []}, {"driver": "gpu", "status": "ok", "detail": "4 devices (1 withheld)", "warnings": []}, {"driver": "inferentia", "status": "ok", "detail": "4 devices", "warnings": []}, {"driver": "mdev", "status": "ok", "detail": "no devices", "warnings": []}, {"driver": "nic", "status": "ok", "detail": "no devices", "warnings": []}, {"driver": "nvme", "status": "ok", "detail": "no devices", "warnings": []}, {"driver": "pci", "status": "ok", "detail": "no devices", "warnings": []}, {"driver": "usb", "status": "ok", "detail": "1 device", "warnings": []}]','[]','[]','{"7c37fcee-c6db-5358-b085-b933b7ce5fa0": "3:5ddbec7d54a00776", "388ef45b-5013-5c9b-8dd8-f4b9ebb21cdc": "1:f679711de96a45ae", "4963f624-bb4f-5703-a22b-38f0c8f3168f": "2:c50002f5bbc771ed", "579ca397-a987-526d-93a4-5bde5d375d23": "1:f679711de96a45ae", "85b945ee-b6d7-5990-b3e0-84984c4bdaac": "1:f679711de96a45ae", "231b13cd-2624-5492-af88-e42f923150ae": "3:eabdc46cc43d4e1b", "2838c117-8ec1-5052-9f70-5d76b45acd6d": "3:9c7775a467055b9c", "f8f475bc-7a3b-592f-bb6f-e25f70e65ed1": "3:802f4ebcf69a5470", "b6ff746c-1a41-5f6f-b50b-e6658be7612c": "3:802f4ebcf69a5470", "c4f051df-6d1a-5ba5-9bf7-552f7e8f1c80": "3:802f4ebcf69a5470", "8fb5f700-e610-5f43-84b1-f78a2614c8f3": "4:ac8746b1e8bcba13", "0439346e-1da3-5391-a254-14f6356e7619": "2:f9447ab4a039789e", "4d01c291-0251-46ca-a9bc-074af2f66c1e": "1:new"}','2027-01-02 21:51:25.552554','2027-01-02 16:15:19.000000','2027-01-02 16:15:22.000000',NULL,0,'[]',NULL,NULL,1.79890652205146718027e+09,0,'5af1dae3e48dea4dc4c507d7c27e19d47566e15d3ed3185326cb6ed124914004','[{"answer": {"name": "NVML", "cards": {"0000:d8:00.0": "10de:1eb8 None None"}, "texts": {}, "error": null, "absent": true, "ticket": 0}, "cards": {"0000:d8:00.0": "10de:1eb8 None None"}, "earliest": {}, "ordered": null, "wanted": false}]',NULL,NULL,NULL,NULL);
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
INSERT INTO "retention" VALUES(1,'2027-01-02 16:15:18.000000',NULL,'2025-11-28 00:00:00.000000');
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
